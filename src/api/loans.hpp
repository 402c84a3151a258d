// What the extensions that share memory with other APIs have in common.
#pragma once

#include "src/api/command.hpp"

namespace cruller::api {

using Borrowed = std::vector<std::shared_ptr<core::Memory>>;

// An object without storage, whose flags say only how kernels may use it.
std::shared_ptr<core::Memory> make_borrower(core::Context& context, cl_mem_object_type type,
                                            cl_mem_flags flags);

// Null unless the object itself was made from that kind of loan.
template <class Kind>
Kind* loan_of(const core::Memory& memory) {
  return memory.parent ? nullptr : dynamic_cast<Kind*>(memory.loan.get());
}

// The objects of a call that acquires or releases. `other_kind` is the code for one from elsewhere.
template <class Kind>
Borrowed read_borrowed(const Command& command, cl_uint count, const cl_mem* objects, cl_int other_kind) {
  require((count == 0) == (objects == nullptr), CL_INVALID_VALUE,
          "the list of memory objects and its length disagree");
  Borrowed list;
  for (cl_mem handle : std::span(objects, count)) {
    core::Memory& memory = core::Memory::from(handle);
    require(loan_of<Kind>(memory), other_kind, "a memory object was not made by this extension");
    require(memory.context.get() == &command.context(), CL_INVALID_CONTEXT,
            "a memory object belongs to another context");
    list.push_back(memory.shared_from_this());
  }
  return list;
}

void enqueue_acquire(Command& command, const Borrowed& list);
std::shared_ptr<core::Event> enqueue_release(Command& command, const Borrowed& list, Wait wait);

}  // namespace cruller::api
