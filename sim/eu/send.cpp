#include "sim/eu/send.hpp"

#include <fmt/core.h>

#include <atomic>

#include "sim/eu/operands.hpp"
#include "sim/eu/worker.hpp"

namespace cruller::sim::eu {
namespace {

using gen::kRegisterBytes;
using gen::MessageKind;

constexpr std::string_view kDescriptors = "Intel Graphics Compiler, visa/iga/IGALibrary/Backend/Messages";
constexpr Rule kUnknownMessage{"unknown-message", kDescriptors};
constexpr Rule kMessageLength{"message-length", "IVB PRM vol. 4 part 3, 4.4.2"};

constexpr unsigned kMaxPayloadBytes = 32 * kRegisterBytes;

gen::SharedFunction function_of(const gen::Instruction& send, uint32_t extended_descriptor) {
  return send.extended_descriptor_in_register ? gen::SharedFunction(extended_descriptor & 0xF)
                                              : send.shared_function;
}

bool lengths_fit(const gen::Message& message, unsigned payload, unsigned response) {
  const gen::MessageLengths lengths = lengths_of(message);
  // The sampler's header can switch channels off.
  const bool response_fits = message.kind == MessageKind::Sampler
                                 ? response != 0 && response <= lengths.response
                                 : response == lengths.response;
  return response_fits && payload == lengths.address + lengths.data;
}

void deliver(const Transaction& transaction) {
  Thread& thread = transaction.thread;
  const MessageKind kind = transaction.message.kind;
  if (is_buffer_access(kind) || is_scratch(kind)) return access_buffer(transaction);
  if (kind == MessageKind::Barrier)
    return thread.worker->arrive_at_barrier(thread, load<uint32_t>(transaction.addresses + 8));
  if (kind != MessageKind::Fence && kind != MessageKind::SamplerFlush) return access_image(transaction);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (transaction.response_bytes != 0) store(transaction.response, kJunkBits);
}

void send(Thread& thread, const Step& step, const gen::Message& message, uint32_t descriptor,
          uint32_t extended_descriptor) {
  const gen::Instruction& instruction = step.instruction;
  // A copy, because the response may overwrite the payload.
  alignas(64) std::array<uint8_t, kMaxPayloadBytes> payload;
  alignas(64) std::array<uint8_t, kMaxPayloadBytes> discarded;
  uint8_t* end = payload.data();
  const auto append = [&](const gen::Operand& first, unsigned count) {
    for (unsigned i = 0; i < count; ++i, end += kRegisterBytes)
      std::memcpy(end, thread.grf + first.byte_address() + i * kRegisterBytes, kRegisterBytes);
  };
  append(instruction.src[0], gen::message_length(descriptor));
  append(instruction.src[1], gen::extended_message_length(extended_descriptor));

  const bool has_header = gen::has_header(descriptor) && message.kind != MessageKind::Barrier;
  deliver(
      {.thread = thread,
       .step = step,
       .message = message,
       .lanes = unpredicated_lanes(thread, instruction) & predicate_lanes(thread, instruction),
       .header = has_header ? payload.data() : nullptr,
       .addresses = payload.data() + (has_header ? kRegisterBytes : 0),
       .data = payload.data() + lengths_of(message).address * kRegisterBytes,
       .response = instruction.dst.is_null() ? discarded.data() : thread.grf + instruction.dst.byte_address(),
       .response_bytes = gen::response_length(descriptor) * kRegisterBytes});
}

void send_from_registers(Thread& thread, const Step& step) {
  const gen::Instruction& instruction = step.instruction;
  const auto address_dword = [&](unsigned index) { return load<uint32_t>(&thread.address[2 * index]); };
  const uint32_t descriptor = instruction.descriptor_in_register ? address_dword(0) : instruction.descriptor;
  const uint32_t extended = instruction.extended_descriptor_in_register
                                ? address_dword(instruction.extended_descriptor_subregister)
                                : instruction.extended_descriptor;
  const gen::Message message =
      checked_message(thread.worker->program().traits(), instruction, descriptor, extended);
  // The same send may have gone to another surface before.
  thread.windows[step.window] = {};
  if (message.kind != MessageKind::EndOfThread) send(thread, step, message, descriptor, extended);
  thread.worker->trace_message(thread, step, message);
}

}  // namespace

gen::Message checked_message(const gen::Traits& traits, const gen::Instruction& send, uint32_t descriptor,
                             uint32_t extended_descriptor) {
  const gen::SharedFunction function = function_of(send, extended_descriptor);
  const unsigned first = gen::message_length(descriptor);
  const unsigned second = gen::extended_message_length(extended_descriptor);
  const unsigned response = gen::response_length(descriptor);
  const std::optional<gen::Message> message = decode_message(traits, function, descriptor, first + second);
  if (!message || (message->kind == MessageKind::EndOfThread && !send.end_of_thread) ||
      (message->a64 && message->surface != gen::kSurfaceStateless &&
       message->surface != gen::kSurfaceStatelessIncoherent)) {
    throw Fault(kUnknownMessage,
                fmt::format("shared function {} has no compute message with the descriptor {:#010x}",
                            unsigned(function), descriptor));
  }
  const auto exists = [](const gen::Operand& operand, unsigned count) {
    return operand.is_null() || operand.reg + count <= gen::kRegisterCount;
  };
  if (!lengths_fit(*message, first + second, response) || !exists(send.src[0], first) ||
      !exists(send.src[1], second) || !exists(send.dst, response)) {
    const gen::MessageLengths lengths = lengths_of(*message);
    throw Fault(kMessageLength,
                fmt::format("`{}` sends {} registers and gets {} back, but the descriptor says {} and {}",
                            to_string(*message), lengths.address + lengths.data, lengths.response,
                            first + second, response));
  }
  return *message;
}

const Op* run_send(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  const gen::Instruction& instruction = step.instruction;
  thread.step = &step;
  ++thread.messages;
  if (!step.message) {
    send_from_registers(thread, step);
  } else {
    if (step.message->kind != MessageKind::EndOfThread)
      send(thread, step, *step.message, instruction.descriptor, instruction.extended_descriptor);
    thread.worker->trace_message(thread, step, *step.message);
  }
  if (!instruction.end_of_thread) return op + 1;
  thread.worker->end_thread(thread);
  return nullptr;
}

const Op* run_wait(Thread& thread, const Op* op) {
  thread.step = op->step;
  if (!op->step->instruction.src[0].is(gen::Arf::Notification) || op->step->instruction.src[0].offset != 0) {
    throw Fault(kNotModelled, "only a wait for n0.0 is modelled");
  }
  if (thread.notifications[0] == 0) {
    thread.worker->block(thread);
    thread.resume = op;
    return nullptr;
  }
  --thread.notifications[0];
  return op + 1;
}

}  // namespace cruller::sim::eu
