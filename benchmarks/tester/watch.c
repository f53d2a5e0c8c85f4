/* Telling the caller that nothing comes back, and ending early when it asks. Only it can see whether the device lives. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "trial.h"

#define WATCH_NS (250 * MILLISECOND)
#define SILENT_WATCHES 8

static volatile sig_atomic_t asked_to_end;

static void
ask_to_end(int number)
{
	asked_to_end = number;
}

bool
watch_open(void)
{
	if (sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ask_to_end, .sa_flags = SA_RESTART }, NULL) == 0)
		return true;
	perror("vcpe-tester: sigaction");
	return false;
}

/* Nobody may be listening. With a reader of our own, the pipe cannot break. */
void
watch_tell(const struct trial *trial, const char *word)
{
	const char *path = trial->config->alarm;
	int fifo = path != NULL ? open(path, O_RDWR | O_NONBLOCK) : -1;

	if (fifo < 0)
		return;
	if (dprintf(fifo, "%s\n", word) < 0)
		perror(path);
	close(fifo);
}

bool
watch_review(struct trial *trial, int64_t now_ns)
{
	bool is_silent = false;

	for (unsigned int i = 0; i < trial->stream_count; i++) {
		struct stream *stream = &trial->streams[i];

		stream->silent_watches += stream->unanswered > 0;
		is_silent |= stream->silent_watches > SILENT_WATCHES && stream->unanswered >= OUTAGE_FRAMES;
	}
	if (is_silent)
		watch_tell(trial, "silent");
	trial->watch_ns = now_ns + WATCH_NS;
	if (asked_to_end)
		trial->ends_ns = now_ns > trial->current->began_ns ? now_ns : trial->current->began_ns;
	return !asked_to_end;
}
