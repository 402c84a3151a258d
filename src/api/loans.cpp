#include "src/api/loans.hpp"

namespace cruller::api {

std::shared_ptr<core::Memory> make_borrower(core::Context& context, cl_mem_object_type type,
                                            cl_mem_flags flags) {
  if (flags == 0) flags = CL_MEM_READ_WRITE;
  require(flags == CL_MEM_READ_WRITE || flags == CL_MEM_READ_ONLY || flags == CL_MEM_WRITE_ONLY,
          CL_INVALID_VALUE,
          "a shared object takes only CL_MEM_READ_WRITE, CL_MEM_READ_ONLY or CL_MEM_WRITE_ONLY");
  return std::make_shared<core::Memory>(context, type, flags);
}

void enqueue_acquire(Command& command, const Borrowed& list) {
  const auto take = [list] {
    for (const auto& memory : list) memory->loan->take(*memory);
  };
  command.run_ordered(core::Order::BeforeAll, {.action = take});
  for (const auto& memory : list) memory->loan->acquired = true;
}

// Even if the work before it failed, the objects are the other API's again.
std::shared_ptr<core::Event> enqueue_release(Command& command, const Borrowed& list, Wait wait) {
  Borrowed held;
  for (const auto& memory : list) {
    if (memory->loan->acquired.exchange(false)) held.push_back(memory);
  }
  const auto give_back = [held] {
    for (const auto& memory : held) memory->loan->give_back(*memory);
  };
  return command.run_ordered(core::Order::AfterAll, {.action = give_back}, list.empty() ? Wait::No : wait);
}

}  // namespace cruller::api
