/* Numbers between NumPy and the library. */
#include "native.h"

#include <stdlib.h>
#include <string.h>

static PyObject *numpy_empty, *as_vector;

static PyObject *import_from(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

bool arrays_import(void)
{
    numpy_empty = import_from("numpy", "empty");
    as_vector = numpy_empty ? import_from("pfaff._arrays", "as_vector") : NULL;
    return as_vector != NULL;
}

PyObject *array_new(Py_ssize_t count, double **numbers)
{
    PyObject *length = PyLong_FromSsize_t(count);
    PyObject *array = length ? PyObject_CallFunctionObjArgs(numpy_empty, length, NULL) : NULL;
    Py_XDECREF(length);
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0) {
        Py_XDECREF(array);
        return NULL;
    }
    *numbers = view.buf;
    PyBuffer_Release(&view);
    return array;
}

static bool borrow_as_it_is(PyObject *object, int count, Py_buffer *view)
{
    if (!PyObject_CheckBuffer(object))
        return false;
    if (PyObject_GetBuffer(object, view, PyBUF_ND | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return false;
    }
    if (view->ndim == 1 && view->shape[0] == count && strcmp(view->format, "d") == 0 &&
        (uintptr_t)view->buf % _Alignof(double) == 0)
        return true;
    PyBuffer_Release(view);
    return false;
}

bool array_borrow(PyObject *object, int count, const char *what, Py_buffer *view)
{
    if (object != Py_None && borrow_as_it_is(object, count, view))
        return true;
    *view = (Py_buffer){0};
    if (object == Py_None)
        return true;
    PyObject *converted = PyObject_CallFunction(as_vector, "Ois", object, count, what);
    bool is_borrowed = converted && array_in_place(converted, (size_t)count * sizeof(double), false, view);
    Py_XDECREF(converted);
    return is_borrowed;
}

bool array_in_place(PyObject *object, size_t bytes, bool writable, Py_buffer *view)
{
    *view = (Py_buffer){0};
    if (object == Py_None)
        return true;
    if (PyObject_GetBuffer(object, view, writable ? PyBUF_WRITABLE : PyBUF_SIMPLE) < 0)
        return false;
    if ((size_t)view->len == bytes)
        return true;
    PyBuffer_Release(view);
    PyErr_SetString(PyExc_ValueError, "an array has the wrong size");
    return false;
}

double *pile_extend(Pile *pile, size_t count)
{
    if (!pile->numbers || pile->count + count > pile->room) {
        size_t room = 2 * (pile->count + count) + 1;
        double *moved = realloc(pile->numbers, room * sizeof *moved);
        if (!moved) {
            pile->is_out_of_memory = true;
            return NULL;
        }
        pile->numbers = moved;
        pile->room = room;
    }
    pile->count += count;
    return pile->numbers + pile->count - count;
}

bool pile_hand_over(Pile *pile, PyObject *bytearray)
{
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    size_t bytes = pile->count * sizeof(double);
    bool has_room = !pile->is_out_of_memory && PyByteArray_Resize(bytearray, (Py_ssize_t)bytes) == 0;
    if (has_room && bytes > 0)
        memcpy(PyByteArray_AsString(bytearray), pile->numbers, bytes);
    free(pile->numbers);
    *pile = (Pile){0};
    PyErr_Restore(type, value, traceback);
    if (!has_room)
        PyErr_NoMemory();
    return has_room;
}
