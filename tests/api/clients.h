// A host program's view of either library, loaded at run time, so that one test can serve both.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "process.h"

// Each call that fails gives null or false. They allocate nothing of their own.
class Client {
 public:
  enum class Api { kTensorling, kTfLite };

  static std::filesystem::path PathOf(Api api);
  static std::unique_ptr<Client> Load(Api api, const std::filesystem::path& path);
  virtual ~Client() = default;

  // Of the last failure on this thread.
  static std::string Message();

  virtual void* ModelFromFile(const char* path) = 0;
  virtual void* ModelFromMemory(const std::string& file) = 0;
  virtual void FreeModel(void* model) = 0;
  virtual void* Instantiate(void* model, int threads) = 0;
  virtual void FreeInstance(void* instance) = 0;

  // These are for models with one float32 input and output of the same size.
  virtual bool Resize(void* instance, int rows, int columns) = 0;
  virtual bool Invoke(void* instance) = 0;
  virtual bool Run(void* instance, const std::vector<float>& input, std::vector<float>& output) = 0;
};
