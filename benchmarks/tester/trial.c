#include "trial.h"

#include <stdlib.h>
#include <sys/random.h>

/* The first port asks twice as often as the others, so that a switch's counters tell where its cable leads. */
#define ARP_RETRY_NS (25 * MILLISECOND)
#define LINGER_NS (50 * MILLISECOND) /* for duplicates of the last frames */

void
trial_idle_until(struct trial *trial, int64_t deadline_ns)
{
	waiter_arm(&trial->waiter, monotonic_ns(), deadline_ns);
	waiter_wait(&trial->waiter);
}

static bool
resolve_gateways(struct trial *trial)
{
	int64_t ask_ns = monotonic_ns(), deadline_ns = ask_ns + trial->config->resolve_ns;

	for (unsigned int turn = 0;;) {
		int64_t now_ns = monotonic_ns();
		bool resolved = true;

		receiver_poll(trial);
		for (unsigned int i = 0; i < trial->config->port_count; i++) {
			struct endpoint *endpoint = &trial->endpoints[i];

			resolved &= endpoint->resolved;
			if (!endpoint->resolved && now_ns >= ask_ns && (i == 0 || turn % 2 == 0))
				endpoint->arp_requests += sender_send_arp(trial, endpoint, ARP_REQUEST, &endpoint->gateway);
		}
		if (resolved || now_ns >= deadline_ns)
			return resolved;
		if (now_ns >= ask_ns) {
			ask_ns = now_ns + ARP_RETRY_NS;
			turn++;
		}
		trial_idle_until(trial, ask_ns);
	}
}

/*
 * Sending comes last before sleeping: on a shared core, any work that followed
 * a send would hold up the frame just sent.
 */
static void
send_streams(struct trial *trial)
{
	unsigned int count = trial->config->stream_count;

	for (int64_t due_ns = 0; due_ns != INT64_MAX;) {
		bool more = receiver_poll(trial);
		int64_t now_ns = monotonic_ns();
		struct slots slots[STREAMS_MAX];

		if (now_ns >= trial->review_ns) {
			if (trial->write_failed)
				return;
			intervals_review(trial, now_ns);
		}
		if (now_ns >= trial->watch_ns && !watch_review(trial, now_ns))
			return;
		due_ns = INT64_MAX;
		for (unsigned int i = 0; i < count; i++) {
			if (trial->config->streams[i].is_copy) {
				slots[i] = (struct slots){ 0 };
				continue;
			}
			slots[i] = pacer_take(&trial->streams[i].pacer, now_ns, trial->streams[i].burst);

			int64_t own_ns = pacer_due_ns(&trial->streams[i].pacer);

			due_ns = own_ns < due_ns ? own_ns : due_ns;
		}
		if (!more)
			waiter_arm(&trial->waiter, now_ns, due_ns);
		for (unsigned int i = 0; i < count; i++)
			if (slots[i].count > 0 || slots[i].skipped > 0)
				sender_send(trial, i, &slots[i]);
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
	for (unsigned int i = 0; i < trial->config->stream_count; i++)
		outages_see(&trial->current->tallies[i].outages, &trial->streams[i].front,
			    trial->streams[i].next_sequence, 0, trial->ends_ns + trial->clock_offset_ns);
}

bool
trial_run(struct trial *trial)
{
	trial->current->began_ns = trial->ends_ns = monotonic_ns();
	trial->measured = resolve_gateways(trial);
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
open_ports(struct trial *trial)
{
	const struct config *config = trial->config;

	for (unsigned int i = 0; i < config->port_count; i++) {
		struct endpoint *endpoint = &trial->endpoints[i];
		const struct port_options options = { config->ports[i].device, config->ports[i].vlan,
						    config->largest_size - FCS_BYTES };

		endpoint->self.address = config->ports[i].address;
		endpoint->gateway.address = config->ports[i].gateway;
		endpoint->resolved = config->ports[i].gateway_known;
		memcpy(endpoint->gateway.mac, config->ports[i].gateway_mac, MAC_BYTES);
		endpoint->port = config->backend->open(&options, endpoint->self.mac);
		if (endpoint->port == NULL)
			return false;
		if (config->ports[i].has_mac)
			memcpy(endpoint->self.mac, config->ports[i].mac, MAC_BYTES);
	}
	return true;
}

static bool
choose_tag(struct trial *trial)
{
	if (getrandom(&trial->tag, sizeof(trial->tag), 0) != sizeof(trial->tag)) {
		perror("vcpe-tester: getrandom");
		return false;
	}
	trial->tag = trial->tag % SIGNATURE_TAG_MAX + 1;
	return true;
}

static bool
make_mappings(struct trial *trial)
{
	for (unsigned int i = 0; i < trial->config->stream_count; i++) {
		const struct stream_config *wanted = &trial->config->streams[i];

		if (wanted->answers && (trial->streams[i].mappings = calloc(wanted->flows, sizeof(struct mapping))) == NULL) {
			perror("vcpe-tester");
			return false;
		}
	}
	return true;
}

struct trial *
trial_open(const struct config *config)
{
	size_t bytes = sizeof(struct trial) + config->stream_count * sizeof(struct stream);
	struct trial *trial = malloc(bytes);

	if (trial == NULL) {
		perror("vcpe-tester");
		return NULL;
	}
	/* Unlike calloc, this touches every page, so none faults in the measured window. */
	explicit_bzero(trial, bytes);
	trial->config = config;

	enum waiting waiting = config->spin ? WAIT_SPINNING : config->backend->polled ? WAIT_NAPPING : WAIT_SLEEPING;

	if (waiter_open(&trial->waiter, waiting) && choose_tag(trial) && open_ports(trial) && result_open(trial) &&
	    make_mappings(trial) && intervals_open(trial) && watch_open())
		return trial;
	trial_close(trial);
	return NULL;
}

void
trial_close(struct trial *trial)
{
	intervals_close(trial);
	for (unsigned int i = 0; i < trial->config->port_count; i++)
		if (trial->endpoints[i].port != NULL)
			trial->config->backend->close(trial->endpoints[i].port);
	for (unsigned int i = 0; i < trial->config->stream_count; i++)
		free(trial->streams[i].mappings);
	waiter_close(&trial->waiter);
	free(trial);
}
