#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>

#include "fixtures/results.hpp"
#include "fixtures/scratch.hpp"
#include "platform/handover.hpp"
#include "support/settings_table.hpp"

namespace surefoot::testing {
namespace {

class SettingsTable : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const Setting& setting : settings_table()) os::set_environment(setting.variable(), {});
  }

  Result<Settings> from_file(const std::string& text) {
    scratch_.write("config.toml", text);
    return load_settings({}, {path_});
  }

  static std::string complaint(const Result<Settings>& settings) {
    return settings ? "accepted" : settings.error().message;
  }

  static Flag flag(std::string_view key, std::string value) {
    return {&*std::ranges::find(settings_table(), key, &Setting::key), std::move(value)};
  }

  Scratch scratch_;
  std::string path_ = scratch_.path() + "/config.toml";
};

TEST_F(SettingsTable, AFlagBeatsTheEnvironmentWhichBeatsTheUserWhoBeatsTheSystem) {
  scratch_.write("system", "lanes = 1\nthreads = 1\npatience = 1\nprobe_timeout = 1");
  scratch_.write("user", "threads = 2\npatience = 2\nprobe_timeout = 2");
  os::set_environment("SUREFOOT_THREADS", "");
  os::set_environment("SUREFOOT_PATIENCE", " 3.5 ");
  os::set_environment("SUREFOOT_PROBE_TIMEOUT", "bad, but overridden");
  const std::vector flags{flag("probe_timeout", "4e-1")};
  const Settings settings =
      must(load_settings(flags, {scratch_.path() + "/system", scratch_.path() + "/user", path_}));
  EXPECT_EQ(settings.lanes, 1);
  EXPECT_EQ(settings.threads, 2);
  EXPECT_EQ(settings.patience, Seconds(3.5));
  EXPECT_EQ(settings.probe_timeout, Seconds(0.4));
}

TEST_F(SettingsTable, EverySettingIsReadFromAFileSavedOnWindowsAndCanBeSetBackToItsDefault) {
  const Settings read = must(from_file(
      "\xEF\xBB\xBF# Mine\r\nversion = 1\r\n\r\ndevice = 'H100'  # The big one\r\n"
      "disable_drivers = true\r\nskip_drivers = ['pocl', 'mesa']\r\nfallback = 0\r\n"
      "probe_timeout = 0.25\r\npatience = '7'\r\ntimeout = 60\r\nverify = 'YES'\r\n"
      "cpu_as_gpu = true\r\nlanes = 8\r\nthreads = 3\r\ncache_dir = '/a b'\r\nlog = 'debug'\r\n"));
  const auto fields = [](const Settings& s) {
    return std::tuple(s.device, s.disable_drivers, s.skip_drivers, s.fallback,
                      s.probe_timeout.count(), s.patience.count(), s.timeout, s.verify,
                      s.cpu_as_gpu, s.lanes, s.threads, s.log);
  };
  EXPECT_EQ(fields(read), fields({.device = "H100",
                                  .disable_drivers = true,
                                  .skip_drivers = {"pocl", "mesa"},
                                  .fallback = false,
                                  .probe_timeout = Seconds(0.25),
                                  .patience = Seconds(7),
                                  .timeout = Seconds(60),
                                  .verify = Verification::thorough,
                                  .cpu_as_gpu = true,
                                  .lanes = 8,
                                  .threads = 3,
                                  .log = LogLevel::debug}));
  EXPECT_EQ(read.cache_dir, "/a b");

  std::vector<Flag> defaults;
  for (const Setting& row : settings_table()) {
    defaults.push_back({&row, std::string(row.default_text)});
  }
  EXPECT_EQ(fields(must(load_settings(defaults, {path_}))), fields({}));
}

TEST_F(SettingsTable, DirectoriesFollowXdgAndThenHome) {
  os::set_environment("HOME", "/home/me");
  os::set_environment("XDG_CACHE_HOME", "/cache");
  os::set_environment("XDG_CONFIG_HOME", "relative");
  EXPECT_EQ(must(from_file("")).cache_dir, "/cache/surefoot");
  EXPECT_EQ(must(from_file("cache_dir = '~/c'")).cache_dir, "/home/me/c");
  EXPECT_EQ(config_files().back(), "/home/me/.config/surefoot/config.toml");
  os::set_environment("HOME", {});
  os::set_environment("XDG_CACHE_HOME", {});
  EXPECT_EQ(must(from_file("")).cache_dir, "");
  EXPECT_EQ(config_files(), std::vector<std::string>{"/etc/surefoot/config.toml"});
}

TEST_F(SettingsTable, ABadValueIsRefusedWithItsPlace) {
  for (const auto& [variable, value] : {std::pair{"SUREFOOT_VERIFY", "2"},
                                        {"SUREFOOT_PATIENCE", "1,5"},
                                        {"SUREFOOT_PATIENCE", "0"},
                                        {"SUREFOOT_TIMEOUT", "nan"},
                                        {"SUREFOOT_TIMEOUT", "5s"},
                                        {"SUREFOOT_FLOAT_TOLERANCE", "-1e-3"},
                                        {"SUREFOOT_DOUBLE_TOLERANCE", "inf"},
                                        {"SUREFOOT_LANES", "3"},
                                        {"SUREFOOT_LANES", "128"},
                                        {"SUREFOOT_THREADS", "4294967297"},
                                        {"SUREFOOT_LOG", "loud"}}) {
    os::set_environment(variable, value);
    const std::string message = complaint(from_file(""));
    EXPECT_TRUE(message.starts_with(fmt::format("{} must be ", variable))) << message;
    EXPECT_TRUE(message.ends_with(fmt::format(", not '{}'", value))) << message;
    os::set_environment(variable, {});
  }
}

TEST_F(SettingsTable, ABadFileIsRefusedWithItsLineAndCause) {
  std::string deep_key;
  while (deep_key.size() < 60000) deep_key += "a.";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nlog = 3", ":2: log must be off, warn, info or debug, not '3'"},
      {"devise = 'cpu'", ":1: 'devise' is not a setting; there are device, "},
      {"a_new_key = 1\nversion = 2", ":2: version 2 is for a later Surefoot"},
      {"version = '1'", ":1: version must be the number 1"},
      {"\n\ndevice = cpu", ":3: "},
      {"lanes = 1\nlanes = 2", ":2: "},
      {"[surefoot]\nlanes = 1", ":1: 'surefoot' must be a string"},
      {"skip_drivers = [1]", ":1: 'skip_drivers' must be a string"},
      {std::string("\xFF\xFEl\0o\0g\0", 8), ":1: this is not UTF-8 text"},
      {"a = " + std::string(60000, '['), ":1: "},
      {deep_key + "a = 1", ":1: more than 200 dots"},
      {std::string(70000, '#'), " is larger than 65536 bytes"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string message = complaint(from_file(text));
    EXPECT_TRUE(message.starts_with(path_ + cause)) << message;
  }
  const std::string fifo = scratch_.path() + "/fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  EXPECT_EQ(complaint(load_settings({}, {fifo})), fifo + " is not a regular file");
}

}  // namespace
}  // namespace surefoot::testing
