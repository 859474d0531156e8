/* A program to record. Its first argument says what it does between two calls of `work`. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned char table[1 << 20];
static volatile sig_atomic_t alarms;
static jmp_buf escape;

void *work(void *result)
{
    for (int i = 0; i < 1000; i++)
        table[i]++;
    return result;
}

void scatter(void)
{
    for (unsigned i = 0, state = 1; i < 500000; i++)
        table[(state = state * 1664525 + 1013904223) >> 12]++;
}

void descend(int depth, int jumps)
{
    if (depth)
        descend(depth - 1, jumps);
    else if (jumps)
        longjmp(escape, 1);
    work(NULL);
}

void work_on_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

void count_alarm(int number)
{
    alarms++;
}

void handle(int number)
{
    exit(number);
}

int main(int argc, char **argv)
{
    const char *deed = argc > 1 ? argv[1] : "";
    work(NULL);
    if (!strcmp(deed, "thread")) {
        work_on_a_thread();
    } else if (!strcmp(deed, "fork")) {
        if (fork())
            wait(NULL);
        else
            work_on_a_thread();
    } else if (!strcmp(deed, "alarms")) {
        signal(SIGALRM, count_alarm);
        ualarm(1000, 1000);
        while (alarms < 5)
            getpid();
        ualarm(0, 0);
    } else if (!strcmp(deed, "exec")) {
        execv(argv[2], argv + 2);
    } else if (!strcmp(deed, "abort")) {
        abort();
    } else if (!strcmp(deed, "kill")) {
        raise(SIGKILL);
    } else if (!strcmp(deed, "close")) {
        for (int file = 0; file < 1024; file++)
            close(file);
    } else if (!strcmp(deed, "files")) {
        for (int file = 0; file < 1024; file++)
            if (fcntl(file, F_GETFD) >= 0)
                printf("%d ", file);
    } else if (!strcmp(deed, "scatter")) {
        scatter();
    } else if (!strcmp(deed, "recurse") || !strcmp(deed, "jump")) {
        if (!setjmp(escape))
            descend(2, !strcmp(deed, "jump"));
    } else if (!strcmp(deed, "wait")) {
        if (argc > 2)
            signal(SIGINT, handle);
        puts("waiting");
        fflush(stdout);
        getchar();
    }
    work(NULL);
    puts("done");
    return 0;
}
