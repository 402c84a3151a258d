#include "sim/streamer/hazards.hpp"

#include "sim/fault.hpp"

namespace cruller::sim {
namespace {

using enum gen::Generation;

constexpr Rule kSelectFlush{"pipeline-select-flush", "Mesa, iris_state.c: emit_pipeline_select", true};
constexpr Rule kColorCalc{"color-calc-state", "Mesa, iris_state.c: emit_pipeline_select", true};
constexpr Rule kBaseFlush{"base-address-flush", "Mesa, iris_state.c: flush_before_state_base_change"};
constexpr Rule kBaseInvalidate{"base-address-invalidate", "Mesa, iris_state.c: flush_after_state_base_change",
                               true};
constexpr Rule kL3Flush{"l3-repartition-flush", "Mesa, crocus_state.c: setup_l3_config"};
constexpr Rule kVfeStall{"vfe-stall", "Mesa, iris_state.c: iris_upload_gpgpu_walker"};
constexpr Rule kMediaFlush{"media-state-flush", "Skylake PRM volume 16, workaround 0243"};
constexpr Rule kPostSyncStall{"post-sync-stall", "Skylake PRM volume 16, workaround 0673"};
constexpr Rule kStallBit{"pipe-control-stall", "Mesa, iris_state.c: iris_emit_raw_pipe_control"};
constexpr std::string_view kCrocus = "Mesa, crocus_state.c: crocus_emit_raw_pipe_control";
constexpr Rule kLoneStall{"lone-stall", kCrocus};
constexpr Rule kGen8LoneStall{"lone-stall", kCrocus, true};  // Intel's driver breaks it on Broadwell.
constexpr Rule kFourthStall{"fourth-pipe-control", kCrocus};
constexpr Rule kStateStall{"state-invalidate-stall", kCrocus};
constexpr Rule kFlushStall{"flush-stall", kCrocus, true};
constexpr Rule kTextureStall{"texture-invalidate-stall", "Mesa, iris_state.c: iris_emit_raw_pipe_control",
                             true};
constexpr Rule kUnflushedResults{"unflushed-results",
                                 "compute-runtime, command_stream_receiver_hw_base.inl: dcFlush", true};

}  // namespace

void Hazards::check_stall_bits(const gen::PipeControl& command, gen::Pipeline pipeline) {
  const bool posts = command.post_sync != gen::PostSync::None;
  const bool flushes = command.render_target_flush || command.depth_cache_flush || command.data_cache_flush ||
                       command.depth_stall || posts;
  if (command.cs_stall) {
    unstalled_flushes_ = 0;
    const Rule& lone_stall = generation_ == Gen8 ? kGen8LoneStall : kLoneStall;
    lone_stall.require(
        generation_ >= Gen9 || flushes || command.stall_at_pixel_scoreboard,
        "before Gen9 the stall bit needs a flush, a post-sync write or another stall beside it");
    return;
  }
  kStallBit.require(
      !(command.tlb_invalidate || command.media_state_clear || command.indirect_state_pointers_disable),
      "invalidating the TLB or clearing state needs the stall bit");
  kStateStall.require(generation_ >= Gen9 || !command.state_cache_invalidate || !running_,
                      "before Gen9 the state cache is invalidated only after a stall");
  unstalled_flushes_ += flushes || command.stall_at_pixel_scoreboard;
  kFourthStall.require(generation_ != Gen7 || unstalled_flushes_ < 4,
                       "on Gen7 every fourth PIPE_CONTROL that flushes or writes must stall");
  if (pipeline != gen::Pipeline::Gpgpu) return;
  kFlushStall.require(generation_ != Gen8 || !(flushes || command.notify),
                      "on Gen8 a flush or a write needs the stall bit in the GPGPU pipeline");
  kTextureStall.require(generation_ < Gen9 || !command.texture_cache_invalidate,
                        "invalidating the texture cache needs the stall bit");
}

void Hazards::pipe_control(const gen::PipeControl& command, gen::Pipeline pipeline) {
  check_stall_bits(command, pipeline);
  if (generation_ == Gen9 && pipeline == gen::Pipeline::Gpgpu) {
    kPostSyncStall.require(command.post_sync == gen::PostSync::None || !running_,
                           "a post-sync write follows a walker with no stalling PIPE_CONTROL between");
  }
  if (command.cs_stall) running_ = false;
  if (command.data_cache_flush && !running_) dirty_ = false;
  kUnflushedResults.require(
      command.post_sync != gen::PostSync::WriteImmediate || !dirty_,
      "the CPU is told that work is done while its results may still lie in the data cache");
  if (command.state_cache_invalidate) state_stale_ = false;
  if (command.texture_cache_invalidate) textures_stale_ = false;

  if (drain_ == Drain::Flushed && command.texture_cache_invalidate && command.constant_cache_invalidate &&
      command.state_cache_invalidate && command.instruction_cache_invalidate) {
    drain_ = Drain::Invalidated;
  } else if (drain_ == Drain::None && command.cs_stall && command.data_cache_flush &&
             command.render_target_flush && command.depth_cache_flush) {
    drain_ = Drain::Flushed;
  }
}

void Hazards::pipeline_select(gen::Pipeline pipeline) const {
  kSelectFlush.require(
      drain_ == Drain::Invalidated,
      "it needs a stalling flush of the write caches, then a separate invalidation of the read caches");
  kColorCalc.require(
      (generation_ != Gen8 && generation_ != Gen9) || pipeline != gen::Pipeline::Gpgpu || color_calc_cleared_,
      "the colour calculator's state pointer was not cleared first");
}

void Hazards::base_address() {
  kBaseFlush.require(!dirty_,
                     "base addresses change after a walker with no stall and data cache flush between");
  state_stale_ = textures_stale_ = true;
}

void Hazards::repartition_l3() const {
  kL3Flush.require(!dirty_, "L3 is repartitioned after a walker with no stall and data cache flush between");
}

void Hazards::vfe_state() const {
  kVfeStall.require(!running_, "it follows a walker with no stalling PIPE_CONTROL between");
}

void Hazards::require_media_state_flush() const {
  kMediaFlush.require(!walker_unflushed_, "the last walker was not followed by a MEDIA_STATE_FLUSH");
}

void Hazards::walker() {
  require_media_state_flush();
  kBaseInvalidate.require(!state_stale_ && !textures_stale_,
                          "the state and texture caches were not invalidated after STATE_BASE_ADDRESS");
  running_ = dirty_ = walker_unflushed_ = true;
  drain_ = Drain::None;
}

}  // namespace cruller::sim
