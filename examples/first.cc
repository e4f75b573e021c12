// Runs a model on a constant input, and prints its first output.
#include <iostream>
#include <tensorling/tensorling.hpp>

int main(int argc, char** argv) try {
  tensorling::Session session(tensorling::Model(argc > 1 ? argv[1] : "demo/fashion.tflite"));
  for (float& value : session.input<float>(0)) value = 0.5f;
  session.run();
  for (float value : session.output<float>(0)) std::cout << value << '\n';
} catch (const tensorling::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
