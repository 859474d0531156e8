#include "cli/signals.h"

#include <signal.h>
#include <stddef.h>

atomic_int stop_signal;

static void note_signal(int number)
{
    atomic_compare_exchange_strong(&stop_signal, &(int){0}, number);
}

void catch_stop_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    /* A second Ctrl-C does not wait for the save. */
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    /* A limit on file size then fails a write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
}
