# Open this in Qt Creator, or run qmake on it. Outside an SDK, add the argument SDK=FOLDER.
QT += widgets concurrent
CONFIG += c++11
HEADERS = classifier.h window.h
SOURCES = classifier.cc main.cc window.cc

isEmpty(SDK): SDK = $$PWD/../..
TENSORLING_LIBRARIES = tensorling
!include($$SDK/tensorling.pri): error("There is no Tensorling SDK in $$SDK")
