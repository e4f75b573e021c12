// Does to the example's window what a user would.
//   window_test drop MODEL LABELS PICTURE...   drops the pictures in turn, and prints the text that is then on show.
//   window_test close MODEL LABELS PICTURE     closes the window while the model runs.
#include "window.h"

#include <QApplication>
#include <QDropEvent>
#include <QLabel>
#include <QMimeData>
#include <QTimer>
#include <QUrl>
#include <cstdio>

namespace {

void Drop(Window& window, const QString& file) {
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(file)});
  QDragEnterEvent enter(QPoint(), Qt::CopyAction, &data, Qt::LeftButton, Qt::NoModifier);
  QDropEvent drop(QPointF(), Qt::CopyAction, &data, Qt::LeftButton, Qt::NoModifier);
  QApplication::sendEvent(&window, &enter);
  if (enter.isAccepted()) QApplication::sendEvent(&window, &drop);
}

}  // namespace

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  const QStringList words = QApplication::arguments();
  Window window(Settings{words.value(2), "", words.value(3), "", "1/255", "RGB", ""});
  window.on_result = [&](const Result&) { window.close(); };
  window.show();
  for (const QString& file : words.mid(4)) Drop(window, file);
  if (words.value(1) == "close") QTimer::singleShot(300, &window, &QWidget::close);
  const int status = QApplication::exec();
  for (const QLabel* label : window.findChildren<QLabel*>()) {
    if (label->textFormat() == Qt::PlainText) std::puts(label->text().toUtf8().constData());
  }
  return status;
}
