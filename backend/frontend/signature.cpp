#include "backend/frontend/signature.hpp"

#include <fmt/format.h>

#include "backend/frontend/support.hpp"
#include "cruller/language.hpp"

namespace cruller::frontend {
namespace {

uint32_t integer_at(const llvm::MDNode& node, unsigned index) {
  return llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(index))->getZExtValue();
}

std::string argument_text(const llvm::Argument& argument, llvm::StringRef kind) {
  const llvm::MDNode* texts = argument.getParent()->getMetadata(kind);
  if (texts == nullptr || argument.getArgNo() >= texts->getNumOperands()) return "";
  return llvm::cast<llvm::MDString>(texts->getOperand(argument.getArgNo()))->getString().str();
}

ImageShape image_shape(const llvm::Argument& argument) {
  constexpr std::pair<llvm::StringLiteral, ImageShape> kShapes[] = {
      {"image1d_t", ImageShape::Image1D},
      {"image1d_array_t", ImageShape::Image1DArray},
      {"image1d_buffer_t", ImageShape::Image1DBuffer},
      {"image2d_t", ImageShape::Image2D},
      {"image2d_depth_t", ImageShape::Image2D},
      {"image2d_array_t", ImageShape::Image2DArray},
      {"image2d_array_depth_t", ImageShape::Image2DArray},
      {"image3d_t", ImageShape::Image3D},
  };
  const std::string type = argument_text(argument, "kernel_arg_base_type");
  for (const auto& [name, shape] : kShapes) {
    if (type == name) return shape;
  }
  fail(*argument.getParent(), "kernel arguments of type '" + type + "' are not supported");
}

Argument read_argument(const llvm::Argument& source) {
  Argument argument{.name = argument_text(source, "kernel_arg_name"),
                    .type_name = argument_text(source, "kernel_arg_type"),
                    .type_qualifiers = argument_text(source, "kernel_arg_type_qual")};
  const std::string access = argument_text(source, "kernel_arg_access_qual");
  argument.access = access == "read_only"    ? Access::ReadOnly
                    : access == "write_only" ? Access::WriteOnly
                    : access == "read_write" ? Access::ReadWrite
                                             : Access::None;
  llvm::Type* type = source.hasByValAttr() ? source.getParamByValType() : source.getType();
  // From SPIR-V these may have the types of pointers, so their descriptions decide.
  const std::string base_type = argument_text(source, "kernel_arg_base_type");
  if (base_type == "sampler_t" && !source.hasByValAttr()) {
    argument.kind = ArgumentKind::Sampler;
  } else if (llvm::StringRef(argument.type_qualifiers).contains("pipe")) {
    argument.kind = ArgumentKind::Pipe;
  } else if (type->isTargetExtTy() || argument.access != Access::None) {
    argument.kind = ArgumentKind::Image;
    argument.shape = image_shape(source);
  } else if (type->isPointerTy()) {
    const unsigned space = type->getPointerAddressSpace();
    argument.kind = space == kLocal      ? ArgumentKind::LocalPointer
                    : space == kConstant ? ArgumentKind::ConstantPointer
                                         : ArgumentKind::GlobalPointer;
    // Programs cast a `local void*` or `local char*` to wider types.
    if (space == kLocal)
      argument.alignment = std::max<uint32_t>(source.getParamAlign().valueOrOne().value(), 16);
  } else {
    const llvm::DataLayout& layout = source.getParent()->getDataLayout();
    argument.size = layout.getTypeAllocSize(type);
    argument.alignment = source.getParamAlign().value_or(layout.getABITypeAlign(type)).value();
  }
  return argument;
}

std::string hinted_type(const llvm::MDNode& hint) {
  const llvm::Type* type = llvm::cast<llvm::ValueAsMetadata>(hint.getOperand(0))->getType();
  const unsigned bits = type->getScalarSizeInBits();
  std::string name;
  if (type->isFPOrFPVectorTy()) {
    name = bits == 16 ? "half" : bits == 32 ? "float" : "double";
  } else {
    name = integer_at(hint, 1) != 0 ? "" : "u";
    name += bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  }
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? name + std::to_string(vector->getNumElements()) : name;
}

std::string attribute_text(const llvm::Function& kernel) {
  std::vector<std::string> attributes;
  for (const char* name : {"reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"}) {
    const llvm::MDNode* node = kernel.getMetadata(name);
    if (node == nullptr) continue;
    std::vector<uint32_t> values(node->getNumOperands());
    for (unsigned i = 0; i < values.size(); ++i) values[i] = integer_at(*node, i);
    attributes.push_back(fmt::format("{}({})", name, fmt::join(values, ",")));
  }
  if (const llvm::MDNode* hint = kernel.getMetadata("vec_type_hint")) {
    attributes.push_back(fmt::format("vec_type_hint({})", hinted_type(*hint)));
  }
  return fmt::to_string(fmt::join(attributes, " "));
}

}  // namespace

KernelSignature read_signature(const llvm::Function& kernel) {
  KernelSignature signature{.name = kernel.getName().str(), .attributes = attribute_text(kernel)};
  for (const llvm::Argument& argument : kernel.args()) signature.arguments.push_back(read_argument(argument));
  if (const llvm::MDNode* size = kernel.getMetadata("reqd_work_group_size")) {
    for (unsigned i = 0; i < 3; ++i) signature.required_group_size[i] = integer_at(*size, i);
  }
  if (const llvm::MDNode* size = kernel.getMetadata("intel_reqd_sub_group_size")) {
    signature.required_sub_group_size = integer_at(*size, 0);
    if (!llvm::is_contained(kSubGroupSizes, signature.required_sub_group_size)) {
      fail(kernel,
           fmt::format("intel_reqd_sub_group_size must be one of {}", fmt::join(kSubGroupSizes, ", ")));
    }
  }
  const llvm::Attribute uniform = kernel.getFnAttribute("uniform-work-group-size");
  signature.uniform_groups = uniform.isValid() && uniform.getValueAsString() != "false";
  return signature;
}

}  // namespace cruller::frontend
