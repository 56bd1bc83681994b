#include "icd/offered_device.hpp"

#include <CL/cl_ext.h>
#include <gtest/gtest.h>

namespace surefoot::icd {
namespace {

using Names = std::vector<std::string>;

Names names_in(const DeviceInfo& device, cl_device_info query) {
  Names names;
  for (const auto& [name, version] : device.names(query)) {
    names.push_back(name + " " + std::to_string(CL_VERSION_MAJOR(version)) +
                    std::to_string(CL_VERSION_MINOR(version)));
  }
  return names;
}

TEST(OfferedDevice, KeepsWhatCanCrossAProcess) {
  DeviceInfo gpu{.platform_vendor = "Acme", .platform_version = "OpenCL 3.1 Acme 12.8"};
  gpu.set<cl_device_type>(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
  gpu.set_text(CL_DEVICE_NAME, "Acme 9000");
  gpu.set_text(CL_DEVICE_VERSION, "OpenCL 3.1 Acme");
  gpu.set_text(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 3.1 ");
  gpu.set_text(CL_DRIVER_VERSION, "580.1");
  gpu.set_text(CL_DEVICE_IL_VERSION, "SPIR-V_1.0 ACME_2.0 SPIR-V_1.4 ");
  gpu.set_text(CL_DEVICE_EXTENSIONS,
               "cl_khr_fp16 cl_khr_gl_sharing cl_khr_integer_dot_product cl_acme_unheard_of  "
               "cl_khr_subgroup_ballot cl_nv_device_attribute_query ");
  gpu.set_names(CL_DEVICE_EXTENSIONS_WITH_VERSION,
                {{"cl_khr_integer_dot_product", CL_MAKE_VERSION(2, 0, 0)}});
  gpu.set_names(CL_DEVICE_OPENCL_C_FEATURES, {{"__opencl_c_pipes", CL_MAKE_VERSION(3, 0, 0)},
                                              {"__opencl_c_fp64", CL_MAKE_VERSION(3, 0, 0)},
                                              {"__opencl_c_subgroups", CL_MAKE_VERSION(3, 0, 0)}});
  gpu.set<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE, 49152);
  gpu.set<cl_uint>(CL_DEVICE_WARP_SIZE_NV, 32);
  gpu.set<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD, 64);
  gpu.set<cl_uint>(CL_DEVICE_ADDRESS_BITS, 64);
  gpu.set<cl_ulong>(CL_DEVICE_SVM_CAPABILITIES, 0xF);

  const DeviceInfo offered = offered_device(gpu);
  EXPECT_EQ(offered.name(), "Acme 9000");
  EXPECT_EQ(offered.platform_version, "OpenCL 3.1 Acme 12.8");
  EXPECT_EQ(offered.text(CL_DEVICE_VERSION), "OpenCL 3.1 Acme");
  EXPECT_EQ(offered.text(CL_DEVICE_OPENCL_C_VERSION), "OpenCL C 3.1 ");
  EXPECT_TRUE(offered.text(CL_DRIVER_VERSION).starts_with("580.1 (Surefoot "));
  EXPECT_EQ(offered.text(CL_DEVICE_EXTENSIONS),
            "cl_khr_fp16 cl_khr_integer_dot_product cl_khr_subgroup_ballot "
            "cl_nv_device_attribute_query");
  EXPECT_EQ(names_in(offered, CL_DEVICE_EXTENSIONS_WITH_VERSION),
            (Names{"cl_khr_fp16 10", "cl_khr_integer_dot_product 20", "cl_khr_subgroup_ballot 10",
                   "cl_nv_device_attribute_query 10"}));
  EXPECT_EQ(offered.text(CL_DEVICE_IL_VERSION), "SPIR-V_1.0 SPIR-V_1.4");
  EXPECT_EQ(names_in(offered, CL_DEVICE_ILS_WITH_VERSION), (Names{"SPIR-V 10", "SPIR-V 14"}));
  // Doubles go with their extension, which a failed self-test takes away.
  EXPECT_EQ(names_in(offered, CL_DEVICE_OPENCL_C_FEATURES), Names{"__opencl_c_subgroups 30"});
  EXPECT_EQ(offered.get<cl_device_type>(CL_DEVICE_TYPE), CL_DEVICE_TYPE_GPU);
  EXPECT_EQ(offered.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), 49152U);
  EXPECT_EQ(offered.get<cl_uint>(CL_DEVICE_WARP_SIZE_NV), 32U);
  EXPECT_FALSE(offered.answers.contains(CL_DEVICE_WAVEFRONT_WIDTH_AMD));
  EXPECT_EQ(offered.get<cl_ulong>(CL_DEVICE_SVM_CAPABILITIES),
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
}

TEST(OfferedDevice, ShowsVersion2AsVersion3WithItsLanguage) {
  DeviceInfo gpu{.platform_version = "OpenCL 2.1 Acme"};
  gpu.set_text(CL_DEVICE_VERSION, "OpenCL 2.0 ");
  gpu.set_text(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 2.0 ");
  const DeviceInfo offered = offered_device(gpu);
  EXPECT_EQ(offered.text(CL_DEVICE_VERSION), "OpenCL 3.0 ");
  EXPECT_EQ(names_in(offered, CL_DEVICE_OPENCL_C_ALL_VERSIONS),
            (Names{"OpenCL C 10", "OpenCL C 11", "OpenCL C 12", "OpenCL C 20"}));
  for (const cl_device_info query :
       {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT,
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT}) {
    EXPECT_EQ(offered.get<cl_bool>(query), CL_TRUE);
  }
  EXPECT_NE(offered.get<cl_bitfield>(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES) &
                CL_DEVICE_ATOMIC_ORDER_SEQ_CST,
            0U);
}

TEST(OfferedDevice, RepairsAnswersThatAreMissingOrMalformed) {
  DeviceInfo faulty;
  faulty.answers[CL_DEVICE_NAME] = {std::byte{'x'}};
  faulty.set<char>(CL_DEVICE_MAX_COMPUTE_UNITS, 1);

  const DeviceInfo offered = offered_device(faulty);
  EXPECT_EQ(offered.answers.at(CL_DEVICE_NAME), (Bytes{std::byte{'x'}, std::byte{0}}));
  EXPECT_EQ(offered.answers.at(CL_DEVICE_MAX_COMPUTE_UNITS).size(), sizeof(cl_uint));
  EXPECT_EQ(offered.answers.at(CL_DEVICE_MAX_WORK_ITEM_SIZES).size(), 3 * sizeof(size_t));
  EXPECT_EQ(offered.text(CL_DEVICE_VERSION), "OpenCL 1.2 Surefoot");
  EXPECT_EQ(offered.get<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN), 1024U);
}

}  // namespace
}  // namespace surefoot::icd
