/* Long calls: other threads run meanwhile, and Ctrl-C stops them. */
#include "native.h"

#include <time.h>
#include <unistd.h>

/* Taking the GIL from a busy thread costs 5 ms, and a person notices a wait of about this long. */
static const double SECONDS_BETWEEN_LOOKS = 0.1;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool work_begin(Work *work, Workspace *workspace, PyObject *progress)
{
    if (!workspace_wait_for_whole(workspace))
        return false;
    work->workspace = workspace;
    work->progress = progress;
    work->thread = workspace->user = PyThread_get_thread_ident();
    workspace->process = getpid();
    work->next_look = seconds_now() + SECONDS_BETWEEN_LOOKS;
    work->fraction = 0;
    work->has_raised = false;
    work->python = PyEval_SaveThread();
    return true;
}

static bool tell_python(const Work *work, double fraction)
{
    if (PyErr_CheckSignals() < 0)
        return false;
    if (work->progress == Py_None)
        return true;
    PyObject *result = PyObject_CallFunction(work->progress, "d", fraction);
    Py_XDECREF(result);
    return result != NULL;
}

int work_progress(void *context, double fraction)
{
    Work *work = context;
    if (PyThread_get_thread_ident() != work->thread)
        return 0;
    work->fraction = fraction;
    if (!work->has_raised && seconds_now() >= work->next_look) {
        PyEval_RestoreThread(work->python);
        work->has_raised = !tell_python(work, fraction);
        work->python = PyEval_SaveThread();
        work->next_look = seconds_now() + SECONDS_BETWEEN_LOOKS;
    }
    return work->has_raised;
}

bool work_end(Work *work, pf_status status)
{
    PyEval_RestoreThread(work->python);
    work->workspace->user = 0;
    if (status != PF_OK)
        raise_error(&work->error);
    return status == PF_OK && !work->has_raised;
}

PyObject *work_answer(Work *work, pf_status status, pf_answer *answer)
{
    if (work_end(work, status))
        return answer ? answer_wrap(answer) : Py_NewRef(Py_None);
    pf_answer_free(answer);
    return NULL;
}
