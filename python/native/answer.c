/* A command's answer as Python's own values, and as text. */
#include "native.h"

static const char CAPSULE[] = "pfaff.answer";

static void drop(PyObject *capsule)
{
    pf_answer_free(PyCapsule_GetPointer(capsule, CAPSULE));
}

PyObject *answer_wrap(pf_answer *answer)
{
    PyObject *capsule = PyCapsule_New(answer, CAPSULE, drop);
    if (!capsule)
        pf_answer_free(answer);
    return capsule;
}

/* An answer is only a few levels deep, whatever the model. */
static PyObject *convert(const pf_item *item);

static PyObject *convert_list(const pf_item *item)
{
    PyObject *list = PyList_New(pf_item_count(item));
    for (int i = 0; list && i < pf_item_count(item); i++) {
        PyObject *element = convert(pf_item_at(item, i));
        if (!element || PyList_SetItem(list, i, element) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *convert_record(const pf_item *item)
{
    PyObject *record = PyDict_New();
    for (const char *key = pf_item_next_key(item, NULL); record && key; key = pf_item_next_key(item, key)) {
        PyObject *name = text_from(key);
        PyObject *member = name ? convert(pf_item_get(item, key)) : NULL;
        if (!member || PyDict_SetItem(record, name, member) < 0)
            Py_CLEAR(record);
        Py_XDECREF(name);
        Py_XDECREF(member);
    }
    return record;
}

static PyObject *convert(const pf_item *item)
{
    switch (pf_item_type_of(item)) {
    case PF_ITEM_BOOLEAN:
        return PyBool_FromLong(pf_item_number(item) != 0);
    case PF_ITEM_INTEGER:
        return PyLong_FromDouble(pf_item_number(item));
    case PF_ITEM_NUMBER:
        return PyFloat_FromDouble(pf_item_number(item));
    case PF_ITEM_STRING:
        return text_from(pf_item_string(item));
    case PF_ITEM_LIST:
        return convert_list(item);
    case PF_ITEM_RECORD:
        return convert_record(item);
    default:
        return Py_NewRef(Py_None);
    }
}

static PyObject *answer_tree(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const pf_answer *answer = PyCapsule_GetPointer(capsule, CAPSULE);
    return answer ? convert(pf_answer_root(answer)) : NULL;
}

/* It keeps the GIL, since the text belongs to the answer and threads may share that. */
static PyObject *answer_format(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule = NULL;
    int format = 0;
    pf_answer *answer =
        PyArg_ParseTuple(arguments, "Oi", &capsule, &format) ? PyCapsule_GetPointer(capsule, CAPSULE) : NULL;
    if (!answer)
        return NULL;
    const char *text = NULL;
    pf_error error;
    return pf_answer_format(answer, format, &text, &error) == PF_OK ? text_from(text) : raise_error(&error);
}

PyMethodDef answer_functions[] = {
    {"answer_tree", answer_tree, METH_O, NULL}, {"answer_format", answer_format, METH_VARARGS, NULL}, {0}};
