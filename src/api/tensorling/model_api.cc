#include <algorithm>
#include <iterator>

#include "api/tensorling/boundary.h"

using tl::api::Declared;
using tl::api::Guard;
using tl::api::NotNull;

namespace {

tl_error* Load(tl_model** model, tl::FunctionRef<std::shared_ptr<const tl::Model>()> load) {
  return Guard("", [&] {
    NotNull(model, "model") = nullptr;
    *model = new tl_model{load()};
  });
}

tl_error* WithSignature(const tl_model* model, const char* key, tl::FunctionRef<void(const tl::Signature&)> body) {
  return Guard(model != nullptr ? std::string_view(model->model->origin()) : "",
               [&] { body(NotNull(model, "model").model->signature(tl::api::TextOf(key))); });
}

tl::ImportOptions ImportOptionsOf(const tl_load_options& given) {
  tl::ImportOptions options{std::string(tl::api::TextOf(given.weights)), {}, given.random_weights != 0};
  for (std::string_view tags = tl::api::TextOf(given.tags); !tags.empty();) {
    const std::string& tag = options.tags.emplace_back(tags.substr(0, tags.find(',')));
    tags.remove_prefix(std::min(tag.size() + 1, tags.size()));
  }
  return options;
}

}  // namespace

tl_error* tl_model_load(const char* path, const tl_load_options* options, tl_model** model) {
  return Load(model, [&] {
    const tl_load_options given = tl::api::ReadOptions(options, "tl_load_options", "TL_LOAD_OPTIONS_INIT");
    return tl::Model::FromFile(&NotNull(path, "path"), ImportOptionsOf(given));
  });
}

tl_error* tl_model_load_file(const char* path, tl_model** model) { return tl_model_load(path, nullptr, model); }

tl_error* tl_model_load_memory(const void* data, size_t bytes, tl_model** model) {
  return Load(model, [&] {
    tl::Require(data != nullptr || bytes == 0, "the argument `data` is null");
    return tl::Model::FromMemory({static_cast<const std::byte*>(data), bytes});
  });
}

void tl_model_free(tl_model* model) { delete model; }

const char* tl_model_format(const tl_model* model) {
  return model != nullptr ? model->model->module().format.c_str() : nullptr;
}

size_t tl_model_signature_count(const tl_model* model) {
  return model != nullptr ? model->model->module().signatures.size() : 0;
}

const char* tl_model_signature(const tl_model* model, size_t index) {
  return index < tl_model_signature_count(model) ? model->model->module().signatures[index].key.c_str() : nullptr;
}

size_t tl_model_op_count(const tl_model* model) {
  return model != nullptr ? model->model->module().source_ops.size() : 0;
}

const char* tl_model_op(const tl_model* model, size_t index, int64_t* uses) {
  if (index >= tl_model_op_count(model)) return nullptr;
  const auto& [name, count] = *std::next(model->model->module().source_ops.begin(), static_cast<ptrdiff_t>(index));
  if (uses != nullptr) *uses = count;
  return name.c_str();
}

size_t tl_model_problem_count(const tl_model* model) {
  return model != nullptr ? model->model->module().problems.size() : 0;
}

const char* tl_model_problem(const tl_model* model, size_t index) {
  return index < tl_model_problem_count(model) ? model->model->module().problems[index].c_str() : nullptr;
}

const void* tl_model_metadata(const tl_model* model, const char* name, size_t* bytes) {
  if (bytes != nullptr) *bytes = 0;
  if (model == nullptr) return nullptr;
  for (const auto& [key, block] : model->model->module().metadata) {
    if (key != tl::api::TextOf(name)) continue;
    if (bytes != nullptr) *bytes = block.view.size();
    return block.view.data();
  }
  return nullptr;
}

tl_error* tl_model_input_count(const tl_model* model, const char* signature, size_t* count) {
  return WithSignature(model, signature, [&](const auto& found) { NotNull(count, "count") = found.inputs.size(); });
}

tl_error* tl_model_output_count(const tl_model* model, const char* signature, size_t* count) {
  return WithSignature(model, signature, [&](const auto& found) { NotNull(count, "count") = found.outputs.size(); });
}

tl_error* tl_model_input(const tl_model* model, const char* signature, size_t index, tl_tensor* tensor) {
  return WithSignature(model, signature, [&](const tl::Signature& found) {
    const tl::Value& value = model->model->Input(found, index);
    NotNull(tensor, "tensor") = Declared(value, found.inputs[index]);
  });
}

tl_error* tl_model_output(const tl_model* model, const char* signature, size_t index, tl_tensor* tensor) {
  return WithSignature(model, signature, [&](const tl::Signature& found) {
    const tl::Value& value = model->model->Output(found, index);
    NotNull(tensor, "tensor") = Declared(value, found.outputs[index]);
  });
}
