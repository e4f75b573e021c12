#include "window.h"

#include <QComboBox>
#include <QDragEnterEvent>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>
#include <QtConcurrentRun>

namespace {

const int kGuesses = 5;
const int kPreviewSide = 224;

// A QLabel would otherwise take a label or a file name such as "<b>" for markup.
QLabel* PlainLabel(const QString& text = QString()) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  label->setText(text);
  return label;
}

QString DroppedFile(const QDropEvent* event) { return event->mimeData()->urls().value(0).toLocalFile(); }

}  // namespace

Window::Window(const Settings& settings) {
  setWindowTitle("Tensorling");
  setAcceptDrops(true);
  status_ = PlainLabel();
  status_->setTextInteractionFlags(Qt::TextSelectableByMouse);

  auto* page = new QVBoxLayout(this);
  page->addLayout(MakeResults());
  page->addLayout(MakeSettings(settings));
  page->addWidget(status_);
  resize(600, 0);

  worker_.setMaxThreadCount(1);
  connect(&watcher_, &QFutureWatcherBase::finished, this, [this] {
    const Result result = watcher_.result();
    Show(result);
    if (on_result) on_result(result);
  });
}

// The window has left the screen by now. A run may begin after a Cancel, so that is repeated.
Window::~Window() {
  newest_job_.ref();
  do {
    classifier_.Cancel();
  } while (!worker_.waitForDone(10));
}

void Window::Open(const QString& picture) {
  if (picture.isEmpty()) return;
  picture_ = picture;
  Start();
}

void Window::dragEnterEvent(QDragEnterEvent* event) {
  if (!DroppedFile(event).isEmpty()) event->acceptProposedAction();
}

void Window::dropEvent(QDropEvent* event) { Open(DroppedFile(event)); }

QLayout* Window::MakeResults() {
  preview_ = PlainLabel("Drop a picture here");
  preview_->setFixedSize(kPreviewSide, kPreviewSide);
  preview_->setAlignment(Qt::AlignCenter);
  preview_->setFrameShape(QFrame::StyledPanel);

  auto* bars = new QGridLayout;
  for (int i = 0; i < kGuesses; ++i) {
    rows_.append(Row{PlainLabel(), new QProgressBar});
    rows_[i].bar->setRange(0, 1000);
    bars->addWidget(rows_[i].label, i, 0);
    bars->addWidget(rows_[i].bar, i, 1);
  }
  auto* open = new QPushButton("&Open a picture...");
  connect(open, &QPushButton::clicked, this, [this] { Open(QFileDialog::getOpenFileName(this, "Picture", picture_)); });
  bars->addWidget(open, kGuesses, 0, 1, 2);
  bars->setColumnStretch(0, 2);
  bars->setColumnStretch(1, 3);

  auto* both = new QHBoxLayout;
  both->addWidget(preview_);
  both->addLayout(bars);
  return both;
}

QLayout* Window::MakeSettings(const Settings& settings) {
  auto* form = new QFormLayout;
  model_ = AddPath(form, "Model", settings.model, ".tflite, .pb, .meta or .prototxt");
  weights_ = AddPath(form, "Weights", settings.weights, "For a .prototxt or a .meta");
  labels_ = AddPath(form, "Labels", settings.labels, "One on each line");

  auto* pixels = new QHBoxLayout;
  pixels->addWidget(mean_ = MakeText(settings.mean, "0"));
  pixels->addWidget(new QLabel("Scale"));
  pixels->addWidget(scale_ = MakeText(settings.scale, "1"));
  pixels->addWidget(order_ = MakeChoice(QStringList{"RGB", "BGR"}, settings.order));
  pixels->addWidget(layout_ = MakeChoice(QStringList{"By shape", "NHWC", "NCHW"}, settings.layout));
  form->addRow("Mean", pixels);
  return form;
}

QLineEdit* Window::MakeText(const QString& text, const QString& hint) {
  auto* edit = new QLineEdit(text);
  edit->setPlaceholderText(hint);
  edit->setAcceptDrops(false);  // Drops are the window's.
  connect(edit, &QLineEdit::editingFinished, this, [this, edit] {
    if (edit->isModified()) Start();
    edit->setModified(false);
  });
  return edit;
}

QLineEdit* Window::AddPath(QFormLayout* form, const QString& name, const QString& path, const QString& hint) {
  QLineEdit* edit = MakeText(path, hint);
  auto* browse = new QToolButton;
  browse->setText("...");
  connect(browse, &QToolButton::clicked, this, [this, edit, name] {
    const QString chosen = QFileDialog::getOpenFileName(this, name, edit->text());
    if (chosen.isEmpty()) return;
    edit->setText(QFileInfo(chosen).fileName() == "saved_model.pb" ? QFileInfo(chosen).path() : chosen);
    Start();
  });
  auto* row = new QHBoxLayout;
  row->addWidget(edit);
  row->addWidget(browse);
  form->addRow(name, row);
  return edit;
}

QComboBox* Window::MakeChoice(const QStringList& items, const QString& chosen) {
  auto* box = new QComboBox;
  box->addItems(items);
  box->setCurrentText(chosen);
  connect(box, &QComboBox::currentTextChanged, this, [this] { Start(); });
  return box;
}

// Only the newest job matters: the one that is running is cancelled, and those that wait are skipped.
void Window::Start() {
  if (picture_.isEmpty()) return;
  const Settings settings = {model_->text(), weights_->text(),      labels_->text(),       mean_->text(),
                             scale_->text(), order_->currentText(), layout_->currentText()};
  const QString picture = picture_;
  const int job = ++newest_job_;
  classifier_.Cancel();
  status_->setStyleSheet(QString());
  status_->setText("Working...");
  watcher_.setFuture(QtConcurrent::run(&worker_, [this, settings, picture, job]() -> Result {
    if (job != newest_job_.loadAcquire()) return Result();
    Result result = classifier_.Classify(settings, picture, kGuesses);
    if (!result.picture.isNull()) {
      const bool enlarge = qMax(result.picture.width(), result.picture.height()) < kPreviewSide;
      result.picture = result.picture.scaled(kPreviewSide, kPreviewSide, Qt::KeepAspectRatio,
                                             enlarge ? Qt::FastTransformation : Qt::SmoothTransformation);
    }
    return result;
  }));
}

void Window::Show(const Result& result) {
  preview_->setPixmap(QPixmap::fromImage(result.picture));
  for (int i = 0; i < kGuesses; ++i) {
    const Guess guess = result.guesses.value(i, Guess{QString(), 0});
    rows_[i].label->setText(guess.label);
    rows_[i].bar->setValue(qRound(qMin(guess.probability, 1.0) * 1000));
    rows_[i].bar->setFormat(QString::number(guess.probability * 100, 'f', 1) + " %");
    rows_[i].bar->setTextVisible(i < result.guesses.size());
  }
  const QString success = QFileInfo(picture_).fileName() + QString(", in %1 ms").arg(result.milliseconds, 0, 'f', 2);
  status_->setStyleSheet(result.error.isEmpty() ? "" : "color: #c02020");
  status_->setText(result.error.isEmpty() ? success : result.error);
}
