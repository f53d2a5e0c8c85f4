#include "trial.h"

#include <stdlib.h>
#include <sys/random.h>

#define LINGER_NS (50 * MILLISECOND) /* for duplicates of the last frames */
#define HELD_FROM_NS 200000

void
trial_idle_until(struct trial *trial, int64_t deadline_ns)
{
	waiter_arm(&trial->waiter, monotonic_ns(), deadline_ns);
	waiter_wait(&trial->waiter);
}

/* The warm-up's share of the wait does not count. */
static __attribute__((noinline)) void
note_held(struct trial *trial, unsigned int index, int64_t due_ns, int64_t now_ns)
{
	const struct stream *stream = &trial->streams[index];
	const int64_t first_ns = pacer_slot_ns(&stream->pacer, stream->pacer.first_measured);
	const int64_t from_ns = due_ns > first_ns ? due_ns : first_ns;
	const struct timed_frame slot = { stream->next_sequence, from_ns + trial->clock_offset_ns, now_ns - from_ns };

	if (slot.delay_ns >= HELD_FROM_NS)
		tally_rank(&trial->current->tallies[index].held, &slot);
}

/*
 * Sending comes last before sleeping: on a shared core, any work that followed
 * a send would hold up the frame just sent.
 */
static void
send_streams(struct trial *trial)
{
	const unsigned int count = trial->stream_count;
	static int64_t dues_ns[TENANTS_MAX * STREAMS_MAX];
	static struct {
		unsigned int stream;
		struct slots slots;
	} taken[TENANTS_MAX * STREAMS_MAX];

	memset(taken, 0, count * sizeof(*taken));
	for (unsigned int i = 0; i < count; i++)
		dues_ns[i] = trial->streams[i].wanted->is_copy ? INT64_MAX : pacer_due_ns(&trial->streams[i].pacer);
	for (int64_t due_ns = 0; due_ns != INT64_MAX;) {
		bool more = receiver_poll(trial);
		int64_t now_ns = monotonic_ns();
		unsigned int taken_count = 0;

		if (now_ns >= trial->review_ns) {
			if (trial->write_failed)
				return;
			intervals_review(trial, now_ns);
		}
		if (now_ns >= trial->watch_ns && !watch_review(trial, now_ns))
			return;
		due_ns = INT64_MAX;
		for (unsigned int i = 0; i < count; i++) {
			if (dues_ns[i] <= now_ns) {
				struct stream *stream = &trial->streams[i];

				taken[taken_count].stream = i;
				taken[taken_count++].slots = pacer_take(&stream->pacer, now_ns, stream->burst);
				if (now_ns - dues_ns[i] >= HELD_FROM_NS)
					note_held(trial, i, dues_ns[i], now_ns);
				dues_ns[i] = pacer_due_ns(&stream->pacer);
			}
			due_ns = dues_ns[i] < due_ns ? dues_ns[i] : due_ns;
		}
		if (!more)
			waiter_arm(&trial->waiter, now_ns, due_ns);
		for (unsigned int i = 0; i < taken_count; i++)
			sender_send(trial, taken[i].stream, &taken[i].slots);
		waiter_wait(&trial->waiter);
	}
}

static void
drain(struct trial *trial)
{
	int64_t deadline_ns = monotonic_ns() + trial->config->drain_ns;

	for (int64_t now_ns; (now_ns = monotonic_ns()) < deadline_ns;) {
		if (interval_all_arrived(trial, trial->current) && now_ns + LINGER_NS < deadline_ns &&
		    (trial->draining == NULL || interval_all_arrived(trial, trial->draining)))
			deadline_ns = now_ns + LINGER_NS;
		trial_idle_until(trial, deadline_ns);
		receiver_poll(trial);
	}
	/* A stall may have left frames unread. The bound is for a port that is flooded. */
	for (int bursts = 0; bursts < 1024 && receiver_poll(trial); bursts++)
		;
}

static void
end_outages(struct trial *trial)
{
	for (unsigned int i = 0; i < trial->stream_count; i++)
		outages_see(&trial->current->tallies[i].outages, &trial->streams[i].front,
			    trial->streams[i].next_sequence, 0, trial->ends_ns + trial->clock_offset_ns);
}

bool
trial_run(struct trial *trial)
{
	trial->current->began_ns = trial->ends_ns = monotonic_ns();
	trial->measured = gateways_resolve(trial);
	if (trial->measured) {
		opening_run(trial);
		sender_prepare(trial);

		int64_t start_ns = monotonic_ns() + 2 * MILLISECOND;

		sender_begin(trial, start_ns);
		intervals_begin(trial, start_ns + trial->config->warmup_ns);
		send_streams(trial);
		drain(trial);
		end_outages(trial);
	}
	return intervals_finish(trial) && trial->measured;
}

static bool
open_port(struct trial *trial, unsigned int index)
{
	const struct config *config = trial->config;
	const struct port_config *wanted = &config->ports[index];
	const struct port_options options = { wanted->device, wanted->vlan != 0, wanted->has_ipv6,
					      config->largest_size - FCS_BYTES };
	struct endpoint endpoint = {
		.port = index,
		.vlan = (uint16_t)wanted->vlan,
		.self.address = wanted->address,
		.gateway.address = wanted->gateway,
		.resolved = wanted->gateway_known,
		.resolved6 = wanted->gateway_known || !wanted->has_ipv6,
	};

	memcpy(endpoint.gateway.mac, wanted->gateway_mac, MAC_BYTES);
	memcpy(endpoint.gateway6.mac, wanted->gateway_mac, MAC_BYTES);
	memcpy(endpoint.gateway6.address6, wanted->gateway6, IP6_BYTES);
	memcpy(endpoint.self.address6, wanted->address6, IP6_BYTES);
	trial->devices[index].port = config->backend->open(&options, endpoint.self.mac);
	if (wanted->has_mac)
		memcpy(endpoint.self.mac, wanted->mac, MAC_BYTES);
	for (; endpoint.tenant < config->tenants; endpoint.tenant++, endpoint.vlan++)
		trial->endpoints[endpoint.tenant * config->port_count + index] = endpoint;
	return trial->devices[index].port != NULL;
}

static bool
open_ports(struct trial *trial)
{
	for (unsigned int i = 0; i < trial->config->port_count; i++)
		if (!open_port(trial, i))
			return false;
	return true;
}

static bool
choose_tag(struct trial *trial)
{
	if (getrandom(&trial->tag, sizeof(trial->tag), 0) != sizeof(trial->tag)) {
		perror("vcpe-tester: getrandom");
		return false;
	}
	trial->tag = trial->tag % (SIGNATURE_TAG_MAX - SIGNATURE_TAGS) + 1;
	return true;
}

static bool
make_streams(struct trial *trial)
{
	const struct config *config = trial->config;

	for (unsigned int i = 0; i < trial->stream_count; i++) {
		struct endpoint *endpoints = &trial->endpoints[i / config->stream_count * config->port_count];
		const struct stream_config *wanted = &config->streams[i % config->stream_count];
		struct stream *stream = &trial->streams[i];

		stream->wanted = wanted;
		stream->number = (uint8_t)(i % config->stream_count);
		stream->from = &endpoints[wanted->from];
		stream->to = &endpoints[wanted->to];
		if ((stream->frames = calloc(wanted->size_count, sizeof(struct frame))) == NULL ||
		    (wanted->answers && (stream->mappings = calloc(wanted->flows, sizeof(struct mapping))) == NULL) ||
		    (wanted->poisson && (stream->poisson_offsets_ns = calloc(POISSON_CYCLE_MAX, sizeof(int64_t))) == NULL)) {
			perror("vcpe-tester");
			return false;
		}
	}
	return true;
}

struct trial *
trial_open(const struct config *config)
{
	size_t bytes = sizeof(struct trial) + config->tenants * config->stream_count * sizeof(struct stream);
	struct trial *trial = malloc(bytes);

	if (trial == NULL) {
		perror("vcpe-tester");
		return NULL;
	}
	/* Unlike calloc, this touches every page, so none faults in the measured window. */
	explicit_bzero(trial, bytes);
	trial->config = config;
	trial->stream_count = config->tenants * config->stream_count;

	enum waiting waiting = config->spin ? WAIT_SPINNING : config->backend->polled ? WAIT_NAPPING : WAIT_SLEEPING;

	if (waiter_open(&trial->waiter, waiting) && choose_tag(trial) && open_ports(trial) && result_open(trial) &&
	    make_streams(trial) && intervals_open(trial) && watch_open())
		return trial;
	trial_close(trial);
	return NULL;
}

void
trial_close(struct trial *trial)
{
	intervals_close(trial);
	for (unsigned int i = 0; i < trial->config->port_count; i++)
		if (trial->devices[i].port != NULL)
			trial->config->backend->close(trial->devices[i].port);
	for (unsigned int i = 0; i < trial->stream_count; i++) {
		free(trial->streams[i].frames);
		free(trial->streams[i].mappings);
		free(trial->streams[i].poisson_offsets_ns);
	}
	waiter_close(&trial->waiter);
	free(trial);
}
