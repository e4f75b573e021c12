#!/bin/sh
cd "$(dirname "$0")" || exit
echo "bin/tensorling classify demo/fashion.tflite demo/boot.png"
exec bin/tensorling classify demo/fashion.tflite demo/boot.png
