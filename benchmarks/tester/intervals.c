/* Cutting a long trial into intervals. A second thread writes them, so that no frame waits for a disk. */
#include <stdlib.h>
#include <unistd.h>

#include "trial.h"

#define REVIEW_NS (10 * MILLISECOND)
#define WRITER_SLEEP_US 100000

static size_t
interval_bytes(const struct trial *trial)
{
	return sizeof(struct interval) + trial->stream_count * sizeof(struct tally);
}

static void
write_and_clear(struct trial *trial, struct interval *interval)
{
	if (!result_write(trial, interval, false))
		trial->write_failed = true;
	memset(interval, 0, interval_bytes(trial));
	trial->spare = interval;
}

static void *
run_writer(void *argument)
{
	struct trial *trial = argument;

	for (bool stops = false; !stops;) {
		stops = trial->writer_stops;

		struct interval *interval = atomic_exchange(&trial->to_write, NULL);

		if (interval != NULL)
			write_and_clear(trial, interval);
		else if (!stops)
			(void)usleep(WRITER_SLEEP_US);
	}
	return NULL;
}

static bool
start_writer(struct trial *trial)
{
	const cpu_set_t *cpus = &trial->config->writer_cpus;
	int status = pthread_create(&trial->writer, NULL, run_writer, trial);

	trial->writer_runs = status == 0;
	if (status == 0 && CPU_COUNT(cpus) > 0)
		status = pthread_setaffinity_np(trial->writer, sizeof(*cpus), cpus);
	if (status != 0)
		fprintf(stderr, "vcpe-tester: cannot start the thread that writes intervals: %s\n", strerror(status));
	return status == 0;
}

static void
stop_writer(struct trial *trial)
{
	trial->writer_stops = true;
	if (trial->writer_runs && pthread_join(trial->writer, NULL) != 0)
		abort();
	trial->writer_runs = false;
}

bool
intervals_open(struct trial *trial)
{
	trial->current = malloc(interval_bytes(trial));
	trial->spare = malloc(interval_bytes(trial));
	if (trial->current == NULL || trial->spare == NULL) {
		perror("vcpe-tester");
		return false;
	}
	explicit_bzero(trial->current, interval_bytes(trial));
	explicit_bzero(trial->spare, interval_bytes(trial));
	return trial->config->interval_ns == 0 || start_writer(trial);
}

/* The last interval takes a remainder that is shorter than half of one. */
static void
plan_boundary(struct trial *trial, int64_t now_ns)
{
	int64_t length_ns = trial->config->interval_ns;

	while (length_ns > 0 && trial->boundary_ns < now_ns + length_ns / 2)
		trial->boundary_ns += length_ns;
	if (length_ns == 0 || trial->boundary_ns + length_ns / 2 > trial->ends_ns)
		trial->boundary_ns = INT64_MAX;
}

void
intervals_begin(struct trial *trial, int64_t began_ns)
{
	trial->current->began_ns = trial->boundary_ns = began_ns;
	trial->ends_ns = began_ns + trial->config->duration_ns;
	plan_boundary(trial, began_ns);
	trial->review_ns = trial->boundary_ns;
}

bool
interval_all_arrived(const struct trial *trial, const struct interval *interval)
{
	for (unsigned int i = 0; i < trial->stream_count; i++)
		if (interval->tallies[i].received < interval->tallies[i].sent)
			return false;
	return true;
}

/* While the interval before is still draining or being written, the current one goes on. */
void
intervals_review(struct trial *trial, int64_t now_ns)
{
	struct interval *old = trial->draining;

	if (old != NULL && (interval_all_arrived(trial, old) || now_ns >= old->ended_ns + trial->config->drain_ns)) {
		trial->draining = NULL;
		trial->to_write = old;
	}
	if (now_ns >= trial->boundary_ns && now_ns < trial->ends_ns && trial->spare != NULL) {
		trial->draining = trial->current;
		trial->current = atomic_exchange(&trial->spare, NULL);
		trial->draining->ended_ns = trial->current->began_ns = now_ns;
		for (unsigned int i = 0; i < trial->stream_count; i++)
			trial->current->tallies[i].first_sequence = trial->streams[i].next_sequence;
		plan_boundary(trial, now_ns);
	}
	trial->review_ns = trial->draining != NULL || now_ns >= trial->boundary_ns ? now_ns + REVIEW_NS : trial->boundary_ns;
}

bool
intervals_finish(struct trial *trial)
{
	stop_writer(trial);
	if (trial->draining != NULL)
		write_and_clear(trial, trial->draining);
	trial->draining = NULL;
	trial->current->ended_ns = trial->ends_ns;
	return !trial->write_failed && result_write(trial, trial->current, true);
}

void
intervals_close(struct trial *trial)
{
	stop_writer(trial);
	free(trial->current);
	free(trial->spare);
}
