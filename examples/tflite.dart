// TensorFlow Lite's C API through Dart's FFI, as Flutter calls it: runs a model on a constant input, and prints its
// first output. It needs no package.
//
//   dart examples/tflite.dart build/lib/libtensorflowlite_c.so demo/fashion.tflite
import 'dart:ffi';
import 'dart:io';
import 'dart:typed_data';

typedef Ptr = Pointer<Void>;

const int ok = 0; // TfLiteStatus
const int float32 = 1; // TfLiteType

final system = Platform.isWindows ? DynamicLibrary.open('msvcrt.dll') : DynamicLibrary.process();
final malloc = system.lookupFunction<Pointer<Uint8> Function(Size), Pointer<Uint8> Function(int)>('malloc');
final free = system.lookupFunction<Void Function(Pointer), void Function(Pointer)>('free');

class Lite {
  Lite(this._library);

  final DynamicLibrary _library;

  late final modelCreate = _library
      .lookupFunction<Ptr Function(Pointer<Uint8>, Size), Ptr Function(Pointer<Uint8>, int)>('TfLiteModelCreate');
  late final modelDelete = _library.lookupFunction<Void Function(Ptr), void Function(Ptr)>('TfLiteModelDelete');
  late final create = _library.lookupFunction<Ptr Function(Ptr, Ptr), Ptr Function(Ptr, Ptr)>(
    'TfLiteInterpreterCreate',
  );
  late final delete = _library.lookupFunction<Void Function(Ptr), void Function(Ptr)>('TfLiteInterpreterDelete');
  late final allocate = _number('TfLiteInterpreterAllocateTensors');
  late final invoke = _number('TfLiteInterpreterInvoke');
  late final input = _tensor('TfLiteInterpreterGetInputTensor');
  late final output = _tensor('TfLiteInterpreterGetOutputTensor');
  late final type = _number('TfLiteTensorType');
  late final bytes = _library.lookupFunction<Size Function(Ptr), int Function(Ptr)>('TfLiteTensorByteSize');
  late final data = _library.lookupFunction<Pointer<Float> Function(Ptr), Pointer<Float> Function(Ptr)>(
    'TfLiteTensorData',
  );

  int Function(Ptr) _number(String name) => _library.lookupFunction<Int32 Function(Ptr), int Function(Ptr)>(name);

  Ptr Function(Ptr, int) _tensor(String name) =>
      _library.lookupFunction<Ptr Function(Ptr, Int32), Ptr Function(Ptr, int)>(name);

  // A tensor's own memory: nothing is copied.
  Float32List floats(Ptr tensor) {
    check(type(tensor) == float32, 'this example needs a model that takes and gives float32');
    return data(tensor).asTypedList(bytes(tensor) ~/ sizeOf<Float>());
  }
}

void check(bool condition, String problem) {
  if (condition) return;
  stderr.writeln(problem);
  exit(1);
}

void main(List<String> arguments) {
  check(arguments.length == 2, 'Usage: dart tflite.dart LIBRARY MODEL');
  check(File(arguments[1]).existsSync(), 'there is no file ${arguments[1]}');
  final lite = Lite(DynamicLibrary.open(File(arguments[0]).absolute.path));

  // From memory, as a Flutter asset is loaded. The library keeps a copy.
  final file = File(arguments[1]).readAsBytesSync();
  final buffer = malloc(file.length)..asTypedList(file.length).setAll(0, file);
  final model = lite.modelCreate(buffer, file.length);
  free(buffer);
  check(model != nullptr, 'the model did not load');
  final interpreter = lite.create(model, nullptr);
  lite.modelDelete(model);
  check(interpreter != nullptr && lite.allocate(interpreter) == ok, 'the model cannot be run');

  final input = lite.floats(lite.input(interpreter, 0));
  input.fillRange(0, input.length, 0.5);
  check(lite.invoke(interpreter) == ok, 'the run failed');
  lite.floats(lite.output(interpreter, 0)).forEach(print);
  lite.delete(interpreter);
}
