#include "icd/offered_device.hpp"

#include <CL/cl_ext.h>
#include <gtest/gtest.h>

namespace surefoot::icd {
namespace {

TEST(OfferedDevice, KeepsADriversIdentityAndCutsItsFeatures) {
  DeviceInfo gpu{.platform_vendor = "Acme", .platform_version = "OpenCL 3.0 Acme 12.8"};
  gpu.set<cl_device_type>(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
  gpu.set_text(CL_DEVICE_NAME, "Acme 9000");
  gpu.set_text(CL_DEVICE_VERSION, "OpenCL 3.0 Acme");
  gpu.set_text(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 2.0 ");
  gpu.set_text(CL_DRIVER_VERSION, "580.1");
  gpu.set_text(CL_DEVICE_EXTENSIONS,
               "cl_khr_fp16 cl_khr_fp64 cl_khr_gl_sharing cl_nv_device_attribute_query");
  gpu.set<cl_bool>(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
  gpu.set<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE, 49152);
  gpu.set<cl_uint>(CL_DEVICE_WARP_SIZE_NV, 32);
  gpu.set<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD, 64);
  gpu.set<cl_ulong>(CL_DEVICE_SVM_CAPABILITIES, 1);

  const DeviceInfo offered = offered_device(gpu);
  EXPECT_EQ(offered.name(), "Acme 9000");
  EXPECT_EQ(offered.platform_version, "OpenCL 1.2 Acme 12.8");
  EXPECT_EQ(offered.text(CL_DEVICE_VERSION), "OpenCL 1.2 Acme");
  EXPECT_EQ(offered.text(CL_DEVICE_OPENCL_C_VERSION), "OpenCL C 1.2 ");
  EXPECT_TRUE(offered.text(CL_DRIVER_VERSION).starts_with("580.1 (Surefoot "));
  EXPECT_EQ(offered.text(CL_DEVICE_EXTENSIONS), "cl_khr_fp64 cl_nv_device_attribute_query");
  EXPECT_EQ(offered.get<cl_device_type>(CL_DEVICE_TYPE), CL_DEVICE_TYPE_GPU);
  EXPECT_EQ(offered.get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT), CL_FALSE);
  EXPECT_EQ(offered.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), 49152U);
  EXPECT_EQ(offered.get<cl_uint>(CL_DEVICE_WARP_SIZE_NV), 32U);
  EXPECT_FALSE(offered.answers.contains(CL_DEVICE_WAVEFRONT_WIDTH_AMD));
  EXPECT_FALSE(offered.answers.contains(CL_DEVICE_SVM_CAPABILITIES));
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
