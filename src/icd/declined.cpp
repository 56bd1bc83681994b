// The calls that are not offered. Each returns what the specification names for a device without
// that feature, because loaders call a slot without looking at it.

#include <tuple>

#include "icd/dispatch.hpp"
#include "icd/handles.hpp"

namespace surefoot::icd {
namespace {

/// The status of a call that is not offered, whose first argument may be a bad handle.
cl_int refusal_of(const char* name, cl_int code, const void* handle, Kind kind) noexcept {
  try {
    if (kind != Kind::none) find_object(handle, kind);
    refuse(code,
           "Surefoot does not carry this call; `surefoot run --direct` has it, if the driver does");
  } catch (...) {
    return status_of_current_exception(name, {handle, kind});
  }
}

template <CallName name, cl_int code, typename Function>
struct Declined;

template <CallName name, cl_int code, typename Return, typename First, typename... Rest>
struct Declined<name, code, Return (*)(First, Rest...)> {
  static Return CL_API_CALL call(First first, [[maybe_unused]] Rest... rest) noexcept {
    const cl_int status = refusal_of(name.text, code, first, kind_of<First>);
    if constexpr (std::is_same_v<Return, cl_int>) {
      return status;
    } else {
      const auto last = std::get<sizeof...(Rest) - 1>(std::tuple(rest...));
      if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
        if (last != nullptr) *last = status;
      }
      return Return();
    }
  }
};

#define SUREFOOT_DECLINE(table, name, code) \
  (table).name = &Declined<#name, code, decltype((table).name)>::call

void add_optional_features(cl_icd_dispatch& table) {
  SUREFOOT_DECLINE(table, clCreateSubDevices, CL_INVALID_VALUE);
  SUREFOOT_DECLINE(table, clCreateSubDevicesEXT, CL_INVALID_VALUE);
  SUREFOOT_DECLINE(table, clCreateProgramWithBuiltInKernels, CL_INVALID_VALUE);
  SUREFOOT_DECLINE(table, clEnqueueNativeKernel, CL_INVALID_OPERATION);
}

void add_graphics_sharing(cl_icd_dispatch& table) {
  SUREFOOT_DECLINE(table, clCreateFromGLBuffer, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clCreateFromGLTexture, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clCreateFromGLTexture2D, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clCreateFromGLTexture3D, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clCreateFromGLRenderbuffer, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clCreateEventFromGLsyncKHR, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clEnqueueAcquireGLObjects, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clEnqueueReleaseGLObjects, CL_INVALID_CONTEXT);
  SUREFOOT_DECLINE(table, clGetGLObjectInfo, CL_INVALID_GL_OBJECT);
  SUREFOOT_DECLINE(table, clGetGLTextureInfo, CL_INVALID_GL_OBJECT);
  SUREFOOT_DECLINE(table, clGetGLContextInfoKHR, CL_INVALID_OPERATION);
  SUREFOOT_DECLINE(table, clCreateFromEGLImageKHR, CL_INVALID_OPERATION);
  SUREFOOT_DECLINE(table, clCreateEventFromEGLSyncKHR, CL_INVALID_OPERATION);
  SUREFOOT_DECLINE(table, clEnqueueAcquireEGLObjectsKHR, CL_INVALID_OPERATION);
  SUREFOOT_DECLINE(table, clEnqueueReleaseEGLObjectsKHR, CL_INVALID_OPERATION);
}

void add_optional_since_version_3(cl_icd_dispatch& table) {
  SUREFOOT_DECLINE(table, clCreatePipe, CL_INVALID_OPERATION);
  SUREFOOT_DECLINE(table, clGetPipeInfo, CL_INVALID_MEM_OBJECT);
  SUREFOOT_DECLINE(table, clSetDefaultDeviceCommandQueue, CL_INVALID_OPERATION);
  SUREFOOT_DECLINE(table, clSetProgramReleaseCallback, CL_INVALID_OPERATION);
}

/// Outside Windows the headers give these slots no types, so their arguments cannot be read.
void add_direct3d_sharing(cl_icd_dispatch& table) {
  cl_int (*const no_status)() = [] { return CL_INVALID_OPERATION; };
  cl_mem (*const no_object)() = [] { return cl_mem(); };
  for (void** slot :
       {&table.clGetDeviceIDsFromD3D10KHR, &table.clEnqueueAcquireD3D10ObjectsKHR,
        &table.clEnqueueReleaseD3D10ObjectsKHR, &table.clGetDeviceIDsFromD3D11KHR,
        &table.clEnqueueAcquireD3D11ObjectsKHR, &table.clEnqueueReleaseD3D11ObjectsKHR,
        &table.clGetDeviceIDsFromDX9MediaAdapterKHR, &table.clEnqueueAcquireDX9MediaSurfacesKHR,
        &table.clEnqueueReleaseDX9MediaSurfacesKHR}) {
    *slot = reinterpret_cast<void*>(no_status);
  }
  for (void** slot : {&table.clCreateFromD3D10BufferKHR, &table.clCreateFromD3D10Texture2DKHR,
                      &table.clCreateFromD3D10Texture3DKHR, &table.clCreateFromD3D11BufferKHR,
                      &table.clCreateFromD3D11Texture2DKHR, &table.clCreateFromD3D11Texture3DKHR,
                      &table.clCreateFromDX9MediaSurfaceKHR}) {
    *slot = reinterpret_cast<void*>(no_object);
  }
}

}  // namespace

void add_declined_calls(cl_icd_dispatch& table) {
  add_optional_features(table);
  add_graphics_sharing(table);
  add_direct3d_sharing(table);
  add_optional_since_version_3(table);
}

}  // namespace surefoot::icd
