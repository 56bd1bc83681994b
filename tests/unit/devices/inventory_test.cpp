#include "devices/inventory.hpp"

#include <CL/cl_ext.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "devices/discovery/icd_file.hpp"
#include "devices/discovery/identity.hpp"
#include "devices/selection/ranking.hpp"
#include "fixtures/results.hpp"
#include "fixtures/scratch.hpp"
#include "platform/library.hpp"

namespace surefoot::registry {
namespace {

using testing::must;
using Names = std::vector<std::string>;
using Pci = std::array<cl_uint, 4>;

DeviceInfo described(const std::string& name, cl_device_type type = CL_DEVICE_TYPE_GPU) {
  DeviceInfo info;
  info.set_text(CL_DEVICE_NAME, name);
  info.set<cl_device_type>(CL_DEVICE_TYPE, type);
  return info;
}

Device device_of(const std::string& library, DeviceInfo info) {
  return identify({.library = library, .real_path = library}, {std::move(info)}).at(0);
}

Names names_of(const std::vector<Device>& devices) {
  Names names;
  for (const Device& device : devices) {
    names.push_back(device.kind == Kind::engine ? "engine" : device.info.name());
  }
  return names;
}

TEST(IcdFile, TheLibraryIsFoundHoweverTheFileWasSaved) {
  const testing::Scratch scratch;
  const auto read = [&](const std::string& text) {
    scratch.write("x.icd", text);
    const auto library = read_icd_file(scratch.path() + "/x.icd");
    return library ? *library : library.error().message.substr(scratch.path().size());
  };
  const std::string library = "/opt/a b/c#/lib.so";
  for (const std::string& text :
       {library, library + "\r\n", library + "\r", "\xEF\xBB\xBF" + library, library + '\0',
        "\n \t" + library + " \n\n", "# old.so\n" + library + "  # new\n"}) {
    EXPECT_EQ(read(text), library);
  }
  EXPECT_EQ(read("# only.so\n"), "/x.icd names no library");
  EXPECT_EQ(read("a.so\nb.so\n"), "/x.icd names more than one library");
  EXPECT_EQ(read(std::string("\xFF\xFEl\0i\0b\0", 8)), "/x.icd is not UTF-8 text");
}

TEST(FindLibrary, AgreesWithTheDynamicLinker) {
  std::ifstream maps("/proc/self/maps");
  std::string line;
  while (std::getline(maps, line) && line.find("/libc.so.6") == std::string::npos) continue;
  EXPECT_EQ(os::find_library("libc.so.6"), line.substr(line.find('/')));
  EXPECT_EQ(os::find_library("libsurefoot-nothing.so"), "");
}

DeviceInfo card(const char* name, cl_uint vendor, const char* platform, cl_uint units,
                cl_uint mhz) {
  DeviceInfo info = described(name);
  info.platform_name = platform;
  info.set<cl_uint>(CL_DEVICE_VENDOR_ID, vendor);
  info.set<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, units);
  info.set<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY, mhz);
  return info;
}

TEST(Ranking, ComparesEachVendorsComputeUnitsByTheirLanes) {
  std::vector<Device> devices =
      identify({}, {card("Arc A770", 0x8086, "Intel(R) OpenCL Graphics", 512, 2400),
                    card("Arc A750", 0x8086, "rusticl", 28, 400),
                    card("RX 6400", 0x1002, "rusticl", 12, 2300),
                    card("gfx906", 0x1002, "AMD Accelerated Parallel Processing", 60, 1800),
                    card("gfx1100", 0x1002, "AMD Accelerated Parallel Processing", 48, 2500),
                    card("RTX 4090", 0x10de, "NVIDIA CUDA", 128, 2520)});
  std::ranges::sort(devices, ranks_above);
  EXPECT_EQ(names_of(devices),
            (Names{"RTX 4090", "gfx1100", "Arc A770", "gfx906", "Arc A750", "RX 6400"}));
}

TEST(Verdict, AFullVideoMemoryIsNotCached) {
  const auto expiry = [](const char* message) {
    return failed_call("step", {Fault::device, CL_OUT_OF_RESOURCES, message}).expiry;
  };
  EXPECT_EQ(expiry("allocating 64 bytes: clCreateBuffer failed"), Expiry::none);
  EXPECT_EQ(expiry("building a program: clBuildProgram failed"), Expiry::minutes);
  EXPECT_TRUE(blames_environment({.output = "error : HSA_STATUS_ERROR_OUT_OF_RESOURCES: The"}));
  EXPECT_FALSE(blames_environment({.output = "error : HSA_STATUS_ERROR_MEMORY_FAULT"}));
}

TEST(Ranking, ADisplayOutweighsOnlySomeSpeedAndASimulatorComesLastWhateverItClaims) {
  DeviceInfo display = card("display", 0, "", 128, 2000);
  display.set<cl_bool>(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, CL_TRUE);
  DeviceInfo integrated = described("integrated");
  integrated.set<cl_bool>(CL_DEVICE_INTEGRATED_MEMORY_NV, CL_TRUE);
  std::vector<Device> devices =
      identify({}, {described("Oclgrind Simulator", CL_DEVICE_TYPE_ALL),
                    described("cpu", CL_DEVICE_TYPE_CPU), integrated, card("tiny", 0, "", 2, 2200),
                    display, card("plain", 0, "", 96, 2000)});
  devices.push_back(engine({}));
  std::ranges::sort(devices, ranks_above);
  EXPECT_EQ(names_of(devices), (Names{"plain", "display", "tiny", "integrated", "engine", "cpu",
                                      "Oclgrind Simulator"}));
}

TEST(Identity, ADeviceOfSeveralTypesIsListedAsProgramsSeeIt) {
  EXPECT_EQ(name_of(reported_type(described("a", CL_DEVICE_TYPE_ALL))), "gpu");
  EXPECT_EQ(name_of(reported_type(described("b", CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT))),
            "cpu");
}

TEST(Identity, ACardIsKnownByItsAddressInAnyVendorsTerms) {
  DeviceInfo khronos = described("a");
  khronos.set<Pci>(CL_DEVICE_PCI_BUS_INFO_KHR, {0, 0x41, 2, 1});
  DeviceInfo nvidia = described("b");
  nvidia.set<cl_uint>(0x4008, 0x41);
  nvidia.set<cl_uint>(0x4009, 2 << 3 | 1);
  DeviceInfo neighbour = described("a");
  neighbour.set<Pci>(CL_DEVICE_PCI_BUS_INFO_KHR, {0, 0x42, 2, 1});

  const Device card = device_of("/lib/libnvidia-opencl.so.1", khronos);
  EXPECT_TRUE(same_hardware(card, device_of("/lib/other.so", nvidia)));
  EXPECT_FALSE(same_hardware(card, device_of("/lib/other.so", neighbour)));
  EXPECT_FALSE(
      same_hardware(device_of("/a.so", described("a")), device_of("/b.so", described("a"))));

  // Its id survives a new driver version, and a neighbour that comes to be listed before it.
  EXPECT_EQ(card.id, "nvidia-32f62f");
  EXPECT_EQ(identify({.library = "libnvidia-opencl.so.2"}, {neighbour, khronos}).at(1).id, card.id);
}

TEST(FailoverChain, IsTheDeviceThenOtherGpusAndAcceleratorsThenTheEngine) {
  const std::vector<Device> found =
      identify({.library = "one.so"}, {described("first"), described("second"),
                                       described("board", CL_DEVICE_TYPE_ACCELERATOR),
                                       described("cpu", CL_DEVICE_TYPE_CPU)});
  const Inventory inventory{.devices = {found[0], found[1], found[2], engine({}), found[3]},
                            .spares = {device_of("two.so", described("spare"))}};
  EXPECT_EQ(names_of(failover_chain(inventory, found[1])),
            (Names{"second", "first", "board", "spare", "engine"}));
  EXPECT_EQ(names_of(failover_chain(inventory, found[3])),
            (Names{"cpu", "first", "second", "board", "spare", "engine"}));
  EXPECT_EQ(names_of(failover_chain(inventory, inventory.devices[3])), Names{"engine"});
}

TEST(Selection, GpuMeansTheEngineOnlyWhenThatPosesAsOne) {
  const Settings posing{.device = "GPU", .cpu_as_gpu = true};
  EXPECT_EQ(names_of(must(listed_devices({.devices = {engine(posing)}}, posing))), Names{"engine"});
  EXPECT_FALSE(listed_devices({.devices = {engine({})}}, {.device = "gpu"}));
}

}  // namespace
}  // namespace surefoot::registry
