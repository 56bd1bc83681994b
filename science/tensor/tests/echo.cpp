// For science/tensor/tests/test_tensor.py. Usage: tensor_echo TYPE FILE...
// Loads each file as that type, prints it and then a form feed, and saves it as FILE.out.

#include <surefoot/tensor.hpp>  // Alone, since that must be enough for std::cout.

template <typename T>
void echo(const surefoot::Context& context, const std::string& path) {
  const auto tensor = surefoot::Tensor<T>::load(context, path);
  std::cout << tensor;
  tensor.save(path + ".out");
}

int main(int count, char** arguments) {
  const surefoot::Context context("cpu");
  const std::string type = count > 1 ? arguments[1] : "";
  const auto action = type == "bool"      ? echo<bool>
                      : type == "int32"   ? echo<std::int32_t>
                      : type == "int64"   ? echo<std::int64_t>
                      : type == "float32" ? echo<float>
                                          : echo<double>;
  for (int index = 2; index < count; ++index) {
    try {
      action(context, arguments[index]);
    } catch (const surefoot::Error& error) {
      std::cout << "refused: " << error.what();
    }
    std::cout << '\f';
  }
}
