// Checkpoints, files, and the text form of messages.
#include <mutex>

#include "api/tensorflow/lent_bytes.h"
#include "api/tensorflow/tensor.h"
#include "base/folder.h"
#include "import/proto/wire.h"
#include "import/tensorflow/checkpoint.h"
#include "import/tensorflow/text_format.h"

struct TF_CheckpointReader {
  explicit TF_CheckpointReader(const char* prefix) : checkpoint(prefix), names(checkpoint.names()) {}

  tl::tf::Checkpoint checkpoint;
  std::vector<std::string> names;
  std::mutex reading;
};

using namespace tl;
using namespace tl::tf_api;

namespace {

tf::Checkpoint::Entry EntryOf(const TF_CheckpointReader* reader, const char* name) {
  const tf::Checkpoint& checkpoint = NotNull(reader, "reader").checkpoint;
  try {
    return checkpoint.Describe(&NotNull(name, "name"));
  } catch (const Error& error) {
    if (name == nullptr || checkpoint.Has(name)) throw;
    throw Refusal(TF_NOT_FOUND, error.what());
  }
}

// A failure on a file that is there must not read as TF_NOT_FOUND.
void OnFile(const char* path, TF_Status* status, FunctionRef<void()> body) {
  Guard(status, [&] {
    try {
      WithContext(&NotNull(path, "path"), body);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFile || !FactsOf(path)) throw;
      throw Refusal(TF_FAILED_PRECONDITION, error.what());
    }
  });
}

}  // namespace

TF_CheckpointReader* TF_NewCheckpointReader(const char* prefix, TF_Status* status) {
  return Answer(status, [&] { return new TF_CheckpointReader(&NotNull(prefix, "prefix")); });
}

void TF_DeleteCheckpointReader(TF_CheckpointReader* reader) { delete reader; }

int TF_CheckpointReaderSize(TF_CheckpointReader* reader) {
  return reader != nullptr ? static_cast<int>(reader->names.size()) : 0;
}

const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader, int index) {
  return index >= 0 && index < TF_CheckpointReaderSize(reader) ? reader->names[index].c_str() : nullptr;
}

int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader, const char* name) {
  return reader != nullptr && name != nullptr && reader->checkpoint.Has(name);
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader* reader, const char* name) {
  return Answer(nullptr, [&] { return ToC(EntryOf(reader, name).type); });
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader, const char* name) {
  return Answer(
      nullptr, [&] { return EntryOf(reader, name).shape.rank(); }, -1);
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader, const char* name, int64_t* dims, int num_dims,
                                         TF_Status* status) {
  Guard(status, [&] {
    const Shape shape = EntryOf(reader, name).shape;
    Require(shape.rank() == num_dims, "\"{}\" has shape {}, and there is room for {} sizes", name, shape, num_dims);
    CopyOut(std::span(shape.begin(), shape.end()), dims, num_dims);
  });
}

TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader, const char* name, TF_Status* status) {
  return Answer(status, [&] {
    const tf::DataType type = EntryOf(reader, name).type;
    const std::lock_guard lock(reader->reading);
    return new TF_Tensor(CopyOf(reader->checkpoint.Read(name), type));
  });
}

void Tensorling_ReadFile(const char* path, TF_Buffer* contents, TF_Status* status) {
  OnFile(path, status, [&] { Lend(contents, ReadFile(path)); });
}

void Tensorling_WriteFile(const char* path, const void* contents, size_t length, TF_Status* status) {
  OnFile(path, status, [&] { WriteFile(path, BytesAt(contents, length)); });
}

void Tensorling_StatFile(const char* path, uint64_t* size, unsigned char* is_folder, TF_Status* status) {
  OnFile(path, status, [&] {
    const std::optional<FileFacts> facts = FactsOf(path);
    if (!facts) Fail(ErrorCode::kFile, "No such file or directory");
    if (size != nullptr) *size = facts->size;
    if (is_folder != nullptr) *is_folder = facts->is_folder;
  });
}

void Tensorling_ListFolder(const char* path, TF_Buffer* names, TF_Status* status) {
  OnFile(path, status, [&] {
    std::string all;
    for (const std::string& name : ListFolder(path)) all += name + '\0';
    Fill(names, all);
  });
}

void Tensorling_BinaryFromText(const char* message, const char* text, size_t length, TF_Buffer* binary,
                               TF_Status* status) {
  Guard(status, [&] { Fill(binary, tf::BinaryFromText(&NotNull(message, "message"), BytesAt(text, length))); });
}

void Tensorling_TextFromBinary(const char* message, const void* binary, size_t length, TF_Buffer* text,
                               TF_Status* status) {
  Guard(status, [&] { Fill(text, tf::TextFromBinary(&NotNull(message, "message"), BytesAt(binary, length))); });
}
