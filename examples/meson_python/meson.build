project('series', 'c')

python = import('python').find_installation(pure: false)
python.extension_module('series', '../python/series.c', install: true)
