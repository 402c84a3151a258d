#include "sim/surfaces/texture_cache.hpp"

namespace cruller::sim {
namespace {

constexpr Rule kRedescribed{
    "redescribed-surface",
    "compute-runtime, command_stream_receiver_hw_base.inl: waSamplerCacheFlushBetweenRedescribedSurfaceReads",
    true};
constexpr Rule kStaleTexture{"stale-texture-cache", "Broxton PRM volume 6, \"State Caching\"", true};

}  // namespace

void TextureCache::fill(const Image& image) {
  if (!enforced(kStaleTexture)) return;
  const auto contents = image.contents();
  const Entry now{
      image.state().format, contents.size(),
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(contents.data()), contents.size()})};
  const std::lock_guard lock(mutex_);
  const Entry& cached = entries_.try_emplace(image.state().address, now).first->second;
  if (cached.format != now.format) {
    violate(kRedescribed,
            "a surface is sampled under a second format, with no texture cache invalidation between");
  }
  if (cached.bytes == now.bytes && cached.hash != now.hash) {
    violate(kStaleTexture,
            "a surface was sampled, changed and sampled again, with no texture cache invalidation between");
  }
}

}  // namespace cruller::sim
