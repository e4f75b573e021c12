// Classifies pictures with a model of any format. It knows nothing of widgets, so it can work on any thread.
#pragma once

#include <QImage>
#include <QMutex>
#include <QString>
#include <QVector>
#include <memory>
#include <tensorling/tensorling.hpp>

struct Settings {
  QString model;    // A .tflite, a frozen graph, a SavedModel's folder, a .meta or a .prototxt.
  QString weights;  // For a .prototxt or a .meta.
  QString labels;
  QString mean;    // The model gets (pixel - mean) * scale. Each is empty, one number, or one for each channel.
  QString scale;   // Numbers may be fractions, such as 1/255.
  QString order;   // "RGB" or "BGR".
  QString layout;  // "NHWC" or "NCHW". Otherwise the input's shape decides.
};

struct Guess {
  QString label;
  double probability;
};

struct Result {
  QImage picture;
  QVector<Guess> guesses;  // The best first.
  double milliseconds = 0;
  QString error;
};

class Classifier {
 public:
  // Loads the model, unless it is that of the last call. One thread at a time.
  Result Classify(const Settings& settings, const QString& picture, int guesses);

  // Ends the run in progress, if there is one. Any thread may call it.
  void Cancel();

 private:
  void Load(const Settings& settings);

  QString loaded_;
  tensorling::Shape declared_shape_;  // -1 where the model fixes no size.
  QMutex mutex_;                      // Keeps Cancel from a session that is being replaced.
  std::unique_ptr<tensorling::Session> session_;
};
