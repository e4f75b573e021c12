#pragma once

#include <QAtomicInt>
#include <QFutureWatcher>
#include <QThreadPool>
#include <QWidget>
#include <functional>

#include "classifier.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QProgressBar;

// Files are read and the model runs on a worker, so the window always answers.
class Window : public QWidget {
 public:
  explicit Window(const Settings& settings);
  ~Window() override;

  void Open(const QString& picture);

  // Called when a result is on show.
  std::function<void(const Result&)> on_result;

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  struct Row {
    QLabel* label;
    QProgressBar* bar;
  };

  QLayout* MakeResults();
  QLayout* MakeSettings(const Settings& settings);
  QLineEdit* MakeText(const QString& text, const QString& hint);
  QLineEdit* AddPath(QFormLayout* form, const QString& name, const QString& path, const QString& hint);
  QComboBox* MakeChoice(const QStringList& items, const QString& chosen);
  void Start();
  void Show(const Result& result);

  QString picture_;
  QLabel* preview_;
  QLabel* status_;
  QVector<Row> rows_;
  QLineEdit* model_;
  QLineEdit* weights_;
  QLineEdit* labels_;
  QLineEdit* mean_;
  QLineEdit* scale_;
  QComboBox* order_;
  QComboBox* layout_;

  Classifier classifier_;
  QAtomicInt newest_job_;
  QThreadPool worker_;
  QFutureWatcher<Result> watcher_;
};
