// Our side of scattering_jobs.py: surefoot-bench-scattering MODEL double|float CUTOFF COLUMNS
// FILE NAME=VALUE... It prints the device and the intensities. Then, for each count on stdin, it
// evaluates that often and prints the seconds that one evaluation took.

#include <chrono>
#include <iostream>
#include <string>
#include <surefoot/scattering.hpp>
#include <vector>

int main(int argc, char** argv) try {
  using namespace surefoot::scattering;
  const std::vector<std::string> words(argv, argv + argc);
  const Model model(words.at(1));
  const Data data = read_data(words.at(5), {words.at(4) == "2" ? Layout::qxy : Layout::q});
  Parameters parameters(model);
  for (const std::string& word : std::span(words).subspan(6)) {
    parameters.parse(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  }
  const auto precision =
      words[2] == "float" ? surefoot::Precision::float32 : surefoot::Precision::float64;
  Calculator calculator(model, data.points,
                        {.precision = precision, .cutoff = std::stod(words[3])});

  std::cout.precision(17);
  std::cout << calculator.device()->name << '\n';
  for (const double value : calculator(parameters)) std::cout << value << ' ';
  std::cout << '\n' << std::flush;
  for (int count = 0; std::cin >> count;) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) (void)calculator(parameters);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::cout << time.count() / count << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
