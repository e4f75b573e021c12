// Shows the five best labels for a picture. All that the window sets can also be given as arguments: see --help.
#include <QApplication>
#include <QCommandLineParser>
#include <cstdio>

#include "window.h"

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  QCommandLineParser parser;
  parser.addHelpOption();
  parser.addPositionalArgument("picture", "The picture to begin with.");
  parser.addOption({"model", "A .tflite, a frozen graph, a SavedModel's folder, a .meta or a .prototxt.", "path"});
  parser.addOption({"weights", "The weights of a .prototxt, or the checkpoint of a .meta.", "path"});
  parser.addOption({"labels", "A text file with one label on each line.", "path"});
  parser.addOption({"mean", "Subtracted from the pixels: one number, or one for each channel.", "numbers"});
  parser.addOption({"scale", "Then multiplies them, such as 1/255.", "numbers"});
  parser.addOption({"bgr", "The model wants blue first, as most of Caffe's do."});
  parser.addOption({"nhwc", "Channels come last. By default the input's shape decides."});
  parser.addOption({"nchw", "Channels come first."});
  parser.addOption({"screenshot", "Print the first result, save a picture of the window, and exit.", "path"});
  parser.process(application);

  const char* layout = parser.isSet("nchw") ? "NCHW" : parser.isSet("nhwc") ? "NHWC" : "";
  Window window(Settings{parser.value("model"), parser.value("weights"), parser.value("labels"), parser.value("mean"),
                         parser.value("scale"), parser.isSet("bgr") ? "BGR" : "RGB", layout});
  if (parser.isSet("screenshot")) {
    window.on_result = [&](const Result& result) {
      for (const Guess& guess : result.guesses) {
        std::puts((QString::number(guess.probability, 'f', 4) + ' ' + guess.label).toUtf8().constData());
      }
      const bool saved = window.grab().save(parser.value("screenshot"));
      const QString error = saved ? result.error : "Cannot write " + parser.value("screenshot");
      if (!error.isEmpty()) std::fprintf(stderr, "%s\n", error.toUtf8().constData());
      QApplication::exit(error.isEmpty() ? 0 : 1);
    };
  }
  window.show();
  window.Open(parser.positionalArguments().value(0));
  return QApplication::exec();
}
