// series.forward_fill(a) fills each gap (NaN) in a buffer of doubles with the last reading before it.
#include <Python.h>
#include <math.h>

static PyObject *forward_fill(PyObject *module, PyObject *arguments) {
  Py_buffer buffer;
  if (!PyArg_ParseTuple(arguments, "w*", &buffer)) return NULL;
  double *x = buffer.buf, last = 0;
  size_t n = buffer.len / sizeof *x;
  for (size_t i = 0; i < n; i++) {
    if (!isnan(x[i])) last = x[i];
    x[i] = last;
  }
  PyBuffer_Release(&buffer);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"forward_fill", forward_fill, METH_VARARGS, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "series", .m_methods = methods};

PyMODINIT_FUNC PyInit_series(void) { return PyModuleDef_Init(&definition); }
