#include "support/settings_table.hpp"

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>

#include "platform/files.hpp"
#include "platform/trusted_path.hpp"
#include "support/config_file.hpp"
#include "support/text.hpp"

namespace surefoot {
namespace {

constexpr unsigned most_lanes = 64;
constexpr unsigned most_threads = 4096;

Error expected(std::string what) {
  return {Fault::caller, CL_INVALID_VALUE, std::move(what)};
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, lower_case(text)) != 0;
}

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return number;
}

std::optional<bool> parse_switch(std::string_view text) {
  if (is_one_of(text, {"1", "true", "yes", "on"})) return true;
  if (is_one_of(text, {"0", "false", "no", "off"})) return false;
  return std::nullopt;
}

template <auto field>
Result<void> assign_switch(Settings& settings, std::string_view text) {
  const auto parsed = parse_switch(text);
  if (!parsed) return expected("0 or 1");
  const bool is_on = *parsed;
  settings.*field = is_on;
  return {};
}

template <auto field>
Result<void> assign_seconds(Settings& settings, std::string_view text) {
  const auto seconds = parse_number<double>(text);
  if (!seconds || !std::isfinite(*seconds) || *seconds <= 0) {
    return expected("a number of seconds above 0, such as 2.5");
  }
  settings.*field = Seconds(*seconds);
  return {};
}

template <auto field>
Result<void> assign_tolerance(Settings& settings, std::string_view text) {
  const auto share = parse_number<double>(text);
  if (!share || !std::isfinite(*share) || *share < 0) {
    return expected("a number of at least 0, such as 1e-4");
  }
  settings.*field = *share;
  return {};
}

Result<void> assign_timeout(Settings& settings, std::string_view text) {
  if (!is_one_of(text, {"none", "0"})) return assign_seconds<&Settings::timeout>(settings, text);
  settings.timeout.reset();
  return {};
}

Result<void> assign_budget(Settings& settings, std::string_view text) {
  if (is_one_of(text, {"none"})) {
    settings.checkpoint_budget = std::numeric_limits<double>::infinity();
    return {};
  }
  if (text.ends_with('%')) text = trimmed(text.substr(0, text.size() - 1));
  const auto percent = parse_number<double>(text);
  if (!percent || !(*percent > 0 && *percent <= 100)) {
    return expected("none, or a percentage above 0 and up to 100");
  }
  settings.checkpoint_budget = *percent / 100;
  return {};
}

Result<void> assign_verify(Settings& settings, std::string_view text) {
  if (is_one_of(text, {"auto"})) {
    settings.verify = Verification::budgeted;
    return {};
  }
  const auto is_on = parse_switch(text);
  if (!is_on) return expected("0, 1 or auto");
  settings.verify = *is_on ? Verification::thorough : Verification::off;
  return {};
}

Result<void> assign_device(Settings& settings, std::string_view text) {
  if (text.empty()) return expected("best, cpu, gpu, all, an id or part of a name");
  settings.device = is_one_of(text, {"best"}) ? "" : text;
  return {};
}

Result<void> assign_skipped(Settings& settings, std::string_view text) {
  settings.skip_drivers = split(is_one_of(text, {"none"}) ? "" : text, ',');
  return {};
}

Result<void> assign_lanes(Settings& settings, std::string_view text) {
  const auto lanes = is_one_of(text, {"auto"}) ? 0 : parse_number<unsigned>(text);
  if (!lanes || *lanes > most_lanes || std::popcount(*lanes) > 1) {
    return expected(fmt::format("auto or a power of two up to {}", most_lanes));
  }
  settings.lanes = *lanes;
  return {};
}

Result<void> assign_threads(Settings& settings, std::string_view text) {
  const auto threads = is_one_of(text, {"auto"}) ? 0 : parse_number<unsigned>(text);
  if (!threads || *threads > most_threads) {
    return expected(fmt::format("auto or a whole number up to {}", most_threads));
  }
  settings.threads = *threads;
  return {};
}

Result<void> assign_directory(std::string& directory, std::string_view text) {
  if (text.empty()) return expected("a directory");
  const auto home = os::environment("HOME");
  const std::string path =
      home && text.starts_with("~/") ? *home + std::string(text.substr(1)) : std::string(text);
  std::error_code ignored;
  directory = std::filesystem::absolute(path, ignored);
  return {};
}

Result<void> assign_cache_dir(Settings& settings, std::string_view text) {
  return assign_directory(settings.cache_dir, text);
}

Result<void> assign_reproducer(Settings& settings, std::string_view text) {
  if (!is_one_of(text, {"none"})) return assign_directory(settings.reproducer, text);
  settings.reproducer.clear();
  return {};
}

Result<void> assign_log(Settings& settings, std::string_view text) {
  constexpr std::array<std::string_view, 4> levels{"off", "warn", "info", "debug"};
  const auto* level = std::ranges::find(levels, lower_case(text));
  if (level == levels.end()) return expected("off, warn, info or debug");
  settings.log = static_cast<LogLevel>(level - levels.begin());
  return {};
}

constexpr std::array<Setting, 18> table{{
    {"device", "DEVICE", "best",
     "cpu (the engine), gpu, all, an id, or part of a device's or platform's name", assign_device},
    {"disable_drivers", "", "0", "Open no vendor library, not even to probe it",
     assign_switch<&Settings::disable_drivers>},
    {"skip_drivers", "NAMES", "none",
     "Comma-separated parts of library or .icd names that are never opened", assign_skipped},
    {"fallback", "", "1", "Move to another device on a fault, instead of reporting it",
     assign_switch<&Settings::fallback>},
    {"move_refused", "", "0",
     "Move work that is too large for its device, instead of returning the driver's error",
     assign_switch<&Settings::move_refused>},
    {"checkpoint_budget", "PERCENT", "2",
     "The share of a job's time that checkpoints may take; none lifts the limit", assign_budget},
    {"probe_timeout", "SECONDS", "15", "Time for each step of a driver's probe",
     assign_seconds<&Settings::probe_timeout>},
    {"patience", "SECONDS", "30", "Time before a build or command is raced on the next device",
     assign_seconds<&Settings::patience>},
    {"timeout", "SECONDS", "none", "Time before a command is given up, on any device",
     assign_timeout},
    {"verify", "", "auto",
     "Check drivers' results thoroughly; auto checks within a budget, and 0 not at all",
     assign_verify},
    {"reproducer", "DIRECTORY", "none",
     "Where to write a program that repeats each wrong launch, with its source and data",
     assign_reproducer},
    {"float_tolerance", "SHARE", "0",
     "How far checked floats may differ beyond rounding, as a share of their buffer's largest "
     "magnitude",
     assign_tolerance<&Settings::float_tolerance>},
    {"double_tolerance", "SHARE", "0", "The same for doubles",
     assign_tolerance<&Settings::double_tolerance>},
    {"cpu_as_gpu", "", "0", "The engine reports type GPU, for programs that skip CPUs",
     assign_switch<&Settings::cpu_as_gpu>},
    {"lanes", "N", "auto", "The engine's vector width; 1 is scalar", assign_lanes},
    {"threads", "N", "auto", "The engine's threads; auto is all usable cores", assign_threads},
    {"cache_dir", "DIRECTORY", "$XDG_CACHE_HOME/surefoot", "Where to keep what can be made again",
     assign_cache_dir},
    {"log", "LEVEL", "warn", "What to write to stderr: off, warn, info or debug", assign_log},
}};

/// Surefoot's part of an XDG base directory, or empty if the user has no home.
std::string user_directory(const char* variable, std::string_view under_home) {
  if (const auto base = os::environment(variable); base && base->starts_with('/')) {
    return *base + "/surefoot";
  }
  const auto home = os::environment("HOME");
  return home && home->starts_with('/') ? fmt::format("{}/{}/surefoot", *home, under_home) : "";
}

Result<void> assign(Settings& settings, const Setting& setting, std::string_view place,
                    std::string_view text) {
  const auto assigned = setting.assign(settings, trimmed(text));
  if (assigned) return {};
  return make_error(Fault::caller, CL_INVALID_VALUE, "{} must be {}, not '{:.80}'", place,
                    assigned.error().message, text);
}

Error unknown_key(const std::string& place, const std::string& key) {
  std::string keys;
  for (const Setting& setting : table) keys.append(keys.empty() ? "" : ", ").append(setting.key);
  return make_error(Fault::caller, CL_INVALID_VALUE, "{}: '{:.80}' is not a setting; there are {}",
                    place, key, keys);
}

Result<void> apply_file(Settings& settings, const std::string& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return {};
  const auto entries = read_config_file(path);
  SUREFOOT_TRY(entries);
  for (const ConfigEntry& entry : *entries) {
    const std::string place = fmt::format("{}:{}", path, entry.line);
    const auto* setting = std::ranges::find(table, entry.key, &Setting::key);
    if (setting == table.end()) return unknown_key(place, entry.key);
    SUREFOOT_TRY(assign(settings, *setting, place + ": " + entry.key, entry.value));
  }
  return {};
}

/// Whoever controls the cache decides which drivers are loaded, and supplies machine code.
void leave_foreign_cache(Settings& settings) {
  if (settings.cache_dir.empty() || os::is_private_directory(settings.cache_dir)) return;
  const std::string usual = user_directory("XDG_CACHE_HOME", ".cache");
  const bool was_chosen = settings.cache_dir != usual;
  settings.cache_dir = os::private_directory_or_fallback(usual, "cache");
  static std::atomic<bool> has_warned{false};
  if (was_chosen && settings.log != LogLevel::off && !has_warned.exchange(true)) {
    log(LogLevel::warn, "other users can change the chosen cache directory; using {} instead",
        settings.cache_dir.empty() ? "none" : settings.cache_dir);
  }
}

}  // namespace

std::string Setting::variable() const {
  std::string name = "SUREFOOT_";
  for (const char letter : key) name += letter == '_' ? '_' : static_cast<char>(letter - 'a' + 'A');
  return name;
}

std::string Setting::flag() const {
  std::string name = "--" + std::string(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::span<const Setting> settings_table() {
  return table;
}

std::vector<std::string> config_files() {
  std::vector<std::string> files{"/etc/surefoot/config.toml"};
  const std::string directory = user_directory("XDG_CONFIG_HOME", ".config");
  if (!directory.empty()) files.push_back(directory + "/config.toml");
  return files;
}

Result<Settings> load_settings(std::span<const Flag> flags, const std::vector<std::string>& files) {
  Settings settings;
  settings.cache_dir = user_directory("XDG_CACHE_HOME", ".cache");
  for (const std::string& path : files) SUREFOOT_TRY(apply_file(settings, path));
  for (const Setting& setting : table) {
    if (std::ranges::count(flags, &setting, &Flag::setting) != 0) continue;
    const std::string variable = setting.variable();
    const std::string value = os::environment(variable.c_str()).value_or("");
    if (!trimmed(value).empty()) SUREFOOT_TRY(assign(settings, setting, variable, value));
  }
  for (const Flag& flag : flags) {
    SUREFOOT_TRY(assign(settings, *flag.setting, flag.setting->flag(), flag.value));
  }
  leave_foreign_cache(settings);
  return settings;
}

}  // namespace surefoot
