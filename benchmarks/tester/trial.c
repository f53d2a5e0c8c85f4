#include "trial.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "arp.h"

#define ARP_RETRY_NS (50 * MILLISECOND)
#define LINGER_NS (50 * MILLISECOND) /* for duplicates of the last frames */
#define RECEIVE_BURST 64
#define FIRST_UDP_PORT 49184 /* RFC 2544, appendix C */

static void
idle_until(struct trial *trial, int64_t deadline_ns)
{
	waiter_arm(&trial->waiter, monotonic_ns(), deadline_ns);
	waiter_wait(&trial->waiter);
}

/* The back end's clock less the monotonic one. A preempted reading is retaken. */
static int64_t
clock_offset_ns(const struct trial *trial)
{
	int64_t narrowest_ns = INT64_MAX, offset_ns = 0;

	for (int i = 0; i < 16; i++) {
		int64_t before_ns = monotonic_ns();
		int64_t stamp_ns = trial->config->backend->now_ns();
		int64_t width_ns = monotonic_ns() - before_ns;

		if (width_ns < narrowest_ns) {
			narrowest_ns = width_ns;
			offset_ns = stamp_ns - before_ns;
		}
	}
	return offset_ns;
}

static bool
send_arp(const struct trial *trial, const struct endpoint *endpoint, enum arp_operation operation,
	 const struct station *target)
{
	uint8_t frame[ARP_FRAME_BYTES];

	arp_build(frame, &(struct arp_message){ operation, endpoint->self, *target });
	return trial->config->backend->send(endpoint->port, frame, sizeof(frame));
}

static void
handle_arp(const struct trial *trial, struct endpoint *endpoint, const struct arp_message *message)
{
	if (!endpoint->resolved && message->sender.address == endpoint->gateway.address) {
		endpoint->gateway = message->sender;
		endpoint->resolved = true;
	}
	/* If the reply cannot be sent, the router asks again. */
	if (message->operation == ARP_REQUEST && message->target.address == endpoint->self.address)
		(void)send_arp(trial, endpoint, ARP_REPLY, &message->sender);
}

static bool
is_expected(const struct trial *trial, unsigned int port, const struct received_frame *frame,
	    const struct signature *signature)
{
	return signature->stream < trial->config->stream_count &&
	       trial->config->streams[signature->stream].to == port &&
	       memcmp(frame->data, trial->endpoints[port].self.mac, MAC_BYTES) == 0 &&
	       (signature->warmup || signature->sequence < trial->streams[signature->stream].sent);
}

static void
measure(struct trial *trial, const struct parsed_frame *parsed, int64_t arrived_ns)
{
	const struct signature *signature = &parsed->signature;
	struct stream *stream = &trial->streams[signature->stream];

	if (stream->meter.received == 0 || parsed->ttl < stream->ttl_min)
		stream->ttl_min = parsed->ttl;
	if (parsed->ttl > stream->ttl_max)
		stream->ttl_max = parsed->ttl;
	stream->remarked += parsed->dscp != trial->config->streams[signature->stream].dscp;
	meter_add(&stream->meter, signature->sequence,
		  (int64_t)((uint64_t)arrived_ns - (uint64_t)signature->sent_ns));
}

static void
handle_frame(struct trial *trial, unsigned int port, const struct received_frame *frame)
{
	struct endpoint *endpoint = &trial->endpoints[port];
	struct parsed_frame parsed;
	struct arp_message arp;

	switch (frame_parse(frame->data, frame->length, trial->tag, &parsed)) {
	case FRAME_SIGNED:
		if (!is_expected(trial, port, frame, &parsed.signature))
			endpoint->foreign++;
		else if (!parsed.signature.warmup)
			measure(trial, &parsed, frame->arrived_ns);
		break;
	case FRAME_CORRUPT:
		endpoint->corrupt++;
		break;
	case FRAME_FOREIGN:
		if (arp_parse(frame->data, frame->length, &arp))
			handle_arp(trial, endpoint, &arp);
		else
			endpoint->foreign++;
		break;
	}
}

/* Reads one burst from each port. Returns whether more may be waiting. */
static bool
receive(struct trial *trial)
{
	struct received_frame frames[RECEIVE_BURST];
	bool more = false;

	for (unsigned int port = 0; port < trial->config->port_count; port++) {
		unsigned int count =
			trial->config->backend->receive(trial->endpoints[port].port, frames, RECEIVE_BURST);

		for (unsigned int i = 0; i < count; i++)
			handle_frame(trial, port, &frames[i]);
		more |= count == RECEIVE_BURST;
	}
	return more;
}

static bool
resolve_gateways(struct trial *trial)
{
	int64_t ask_ns = monotonic_ns(), deadline_ns = ask_ns + trial->config->resolve_ns;

	for (;;) {
		int64_t now_ns = monotonic_ns();
		bool resolved = true;

		receive(trial);
		for (unsigned int i = 0; i < trial->config->port_count; i++) {
			struct endpoint *endpoint = &trial->endpoints[i];

			resolved &= endpoint->resolved;
			if (!endpoint->resolved && now_ns >= ask_ns)
				endpoint->arp_requests +=
					send_arp(trial, endpoint, ARP_REQUEST, &endpoint->gateway);
		}
		if (resolved || now_ns >= deadline_ns)
			return resolved;
		if (now_ns >= ask_ns)
			ask_ns = now_ns + ARP_RETRY_NS;
		idle_until(trial, ask_ns);
	}
}

static void
prepare_streams(struct trial *trial)
{
	const struct config *config = trial->config;
	int64_t start_ns = monotonic_ns() + MILLISECOND;

	trial->started_unix_ns = read_clock_ns(CLOCK_REALTIME) + MILLISECOND + config->warmup_ns;
	for (unsigned int i = 0; i < config->stream_count; i++) {
		const struct stream_config *wanted = &config->streams[i];
		struct flow flow = {
			.source = trial->endpoints[wanted->from].self,
			.destination = trial->endpoints[wanted->from].gateway,
			.udp_port = (uint16_t)(FIRST_UDP_PORT + i),
			.dscp = wanted->dscp,
		};
		/* Staggered, so that no stream always queues behind another in the tester. */
		int64_t phase_ns = (int64_t)(1e9 / wanted->pps * i / config->stream_count);

		flow.destination.address = trial->endpoints[wanted->to].self.address;
		for (unsigned int j = 0; j < wanted->size_count; j++)
			frame_build(&trial->streams[i].frames[j], &flow, wanted->sizes[j]);
		pacer_init(&trial->streams[i].pacer, wanted->pps, start_ns + phase_ns,
			   config->warmup_ns, config->duration_ns);
	}
}

static void
send_frame(struct trial *trial, unsigned int index, bool warmup)
{
	const struct backend *backend = trial->config->backend;
	const struct stream_config *wanted = &trial->config->streams[index];
	struct stream *stream = &trial->streams[index];
	struct frame *frame = &stream->frames[stream->offered++ % wanted->size_count];

	frame_sign(frame, &(struct signature){
		.tag = trial->tag,
		.stream = (uint8_t)index,
		.warmup = warmup,
		.sequence = stream->sent,
		.sent_ns = backend->now_ns(),
	});

	bool sent = backend->send(trial->endpoints[wanted->from].port, frame->data, frame->length);

	if (!warmup) {
		stream->sent += sent;
		stream->send_failures += !sent;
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
		bool more = receive(trial);
		int64_t now_ns = monotonic_ns();
		enum slot slots[STREAMS_MAX];

		due_ns = INT64_MAX;
		for (unsigned int i = 0; i < count; i++) {
			struct pacer *pacer = &trial->streams[i].pacer;

			slots[i] = pacer_take(pacer, now_ns);
			if (!pacer_done(pacer) && pacer_due_ns(pacer) < due_ns)
				due_ns = pacer_due_ns(pacer);
		}
		if (!more)
			waiter_arm(&trial->waiter, now_ns, due_ns);
		for (unsigned int i = 0; i < count; i++)
			if (slots[i] != SLOT_NONE)
				send_frame(trial, i, slots[i] == SLOT_WARMUP);
		waiter_wait(&trial->waiter);
	}
}

static bool
all_arrived(const struct trial *trial)
{
	for (unsigned int i = 0; i < trial->config->stream_count; i++)
		if (trial->streams[i].meter.received < trial->streams[i].sent)
			return false;
	return true;
}

static void
drain(struct trial *trial)
{
	int64_t deadline_ns = monotonic_ns() + trial->config->drain_ns;

	for (int64_t now_ns; (now_ns = monotonic_ns()) < deadline_ns;) {
		if (all_arrived(trial) && now_ns + LINGER_NS < deadline_ns)
			deadline_ns = now_ns + LINGER_NS;
		idle_until(trial, deadline_ns);
		receive(trial);
	}
	/* A stall may have left frames unread. The bound is for a port that is flooded. */
	for (int bursts = 0; bursts < 1024 && receive(trial); bursts++)
		;
}

bool
trial_run(struct trial *trial)
{
	trial->measured = resolve_gateways(trial);
	if (trial->measured) {
		int64_t offset_ns = clock_offset_ns(trial);

		prepare_streams(trial);
		send_streams(trial);
		drain(trial);
		trial->clock_step_ns = clock_offset_ns(trial) - offset_ns;
	}
	for (unsigned int i = 0; i < trial->config->port_count; i++)
		if (!trial->config->backend->take_drops(trial->endpoints[i].port,
							&trial->endpoints[i].dropped))
			return false;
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
	if (!waiter_open(&trial->waiter, config->spin)) {
		trial_close(trial);
		return NULL;
	}
	if (getrandom(&trial->tag, sizeof(trial->tag), 0) != sizeof(trial->tag)) {
		perror("vcpe-tester: getrandom");
		trial_close(trial);
		return NULL;
	}
	trial->tag = trial->tag % SIGNATURE_TAG_MAX + 1;
	for (unsigned int i = 0; i < config->port_count; i++) {
		struct endpoint *endpoint = &trial->endpoints[i];

		endpoint->self.address = config->ports[i].address;
		endpoint->gateway.address = config->ports[i].gateway;
		endpoint->port = config->backend->open(config->ports[i].device, (uint16_t)config->ports[i].vlan,
						       endpoint->self.mac);
		if (endpoint->port == NULL) {
			trial_close(trial);
			return NULL;
		}
	}
	return trial;
}

void
trial_close(struct trial *trial)
{
	for (unsigned int i = 0; i < trial->config->port_count; i++)
		if (trial->endpoints[i].port != NULL)
			trial->config->backend->close(trial->endpoints[i].port);
	waiter_close(&trial->waiter);
	free(trial);
}
