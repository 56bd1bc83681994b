// The steps of a sequence that work on a linked list in shared virtual memory.

#include <stdexcept>

#include "sequence.hpp"

namespace surefoot::testing {
namespace {

const char* list_source = R"(
typedef struct Node { global struct Node* next; ulong value; } Node;

kernel void link_up(global Node* nodes, global Node* rest, ulong salt) {
  size_t i = get_global_id(0);
  nodes[i].next = i + 1 < get_global_size(0) ? &nodes[i + 1] : rest;
  nodes[i].value += i * salt;
}
kernel void walk(global Node* node, ulong salt) {
  for (; node; node = node->next) salt = node->value = node->value * 3 + salt;
})";

void succeed(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw cl::Error(status, call);
}

/// Calls an enqueue function of the C API, whose last arguments are those for events.
template <typename Function, typename... Arguments>
auto calling(Function function, Arguments... arguments) {
  return [=](cl::CommandQueue& queue, const std::vector<cl::Event>* after, cl::Event* event) {
    const auto* list = after->empty() ? nullptr : &after->front()();
    succeed(function(queue(), arguments..., after->size(), list, &(*event)()), "an SVM command");
  };
}

}  // namespace

void Sequence::use_pointers() {
  cl_device_svm_capabilities offered = 0;
  clGetDeviceInfo(context_.getInfo<CL_CONTEXT_DEVICES>()[0](), CL_DEVICE_SVM_CAPABILITIES,
                  sizeof offered, &offered, nullptr);
  if (offered == 0) return;
  if (list_program_() == nullptr) list_program_ = cl::Program(context_, list_source, true);
  while (list_.size() < 2) add_nodes();
  switch (below(6)) {
    case 0:
      return add_nodes();
    case 1:
      return walk_on_host();
    case 2: {
      void* newest = list_.back().first;
      enqueue(calling(clEnqueueSVMFree, 1, &newest, nullptr, nullptr));
      return list_.pop_back();
    }
    default:
      return walk_on_device();
  }
}

void Sequence::add_nodes() {
  // The largest need a slab of their own.
  const std::size_t count = 1 + below(below(8) == 0 ? 200'000 : 50);
  Node* rest = list_.empty() ? nullptr : list_.back().first;
  Nodes& nodes = list_.emplace_back();
  nodes.first = static_cast<Node*>(clSVMAlloc(context_(), 0, count * sizeof(Node), 0));
  succeed(nodes.first != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc");
  const cl_ulong start = random_();
  const cl_ulong salt = random_();
  for (std::size_t i = 0; i < count; ++i) nodes.model.push_back(start + i * salt);
  enqueue(calling(clEnqueueSVMMemFill, nodes.first, &start, sizeof start, count * sizeof(Node)));
  cl::Kernel kernel(list_program_, "link_up");
  succeed(clSetKernelArgSVMPointer(kernel(), 0, nodes.first), "clSetKernelArgSVMPointer");
  succeed(clSetKernelArgSVMPointer(kernel(), 1, rest), "clSetKernelArgSVMPointer");
  kernel.setArg(2, salt);
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, count, 1, after, event);
  });
}

void Sequence::walk_on_device() {
  const std::size_t skipped = below(list_.back().model.size());
  cl_ulong salt = random_();
  cl::Kernel kernel(list_program_, "walk");
  succeed(clSetKernelArgSVMPointer(kernel(), 0, list_.back().first + skipped),
          "clSetKernelArgSVMPointer");
  kernel.setArg(1, salt);
  std::vector<void*> reached;
  for (auto nodes = list_.rbegin(); nodes != list_.rend(); ++nodes) {
    for (std::size_t i = reached.empty() ? skipped : 0; i < nodes->model.size(); ++i) {
      salt = nodes->model[i] = nodes->model[i] * 3 + salt;
    }
    reached.push_back(nodes->first);
  }
  succeed(clSetKernelExecInfo(kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                              reached.size() * sizeof(void*), static_cast<void*>(reached.data())),
          "clSetKernelExecInfo");
  enqueue([&](auto& queue, auto* after, auto* event) {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1, after, event);
  });
}

void Sequence::walk_on_host() {
  for (const Nodes& nodes : list_) {
    enqueue(calling(clEnqueueSVMMap, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, nodes.first,
                    nodes.model.size() * sizeof(Node)));
  }
  settle();
  Node* node = list_.back().first;
  for (auto nodes = list_.rbegin(); nodes != list_.rend(); ++nodes) {
    for (std::size_t i = 0; i < nodes->model.size(); ++i, node = node->next) {
      if (node != nodes->first + i) throw std::runtime_error("a pointer has changed");
      if (node->value != nodes->model[i]) throw std::runtime_error("a node has the wrong value");
      if (i % 7 == 0) node->value = nodes->model[i] = random_();
    }
  }
  for (const Nodes& nodes : list_) enqueue(calling(clEnqueueSVMUnmap, nodes.first));
}

}  // namespace surefoot::testing
