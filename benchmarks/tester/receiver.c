/* Sorting what arrives into each tenant's own frames, those of another, and the rest. */
#include "trial.h"

/* Frames that left together are of one interval. */
static __attribute__((noinline)) void
measure(struct trial *trial, unsigned int port, const struct parsed_frame *first, unsigned int count,
	int64_t arrived_ns)
{
	const struct signature *signature = &first->signature;
	const struct config *config = trial->config;
	const unsigned int own_first = (signature->tag - trial->tag) * config->stream_count;
	const unsigned int number = signature->stream < config->stream_count ?
		config->streams[signature->stream].counted_by[port] : STREAMS_MAX, index = own_first + number;

	if (number == STREAMS_MAX ||
	    (!signature->warmup && signature->sequence + count > trial->streams[index].next_sequence)) {
		trial->current->ports[port].foreign += count;
		return;
	}

	struct stream *sender = &trial->streams[own_first + signature->stream];

	sender->unanswered = sender->silent_watches = 0;
	if (signature->warmup)
		return;

	struct meter *meter = &trial->streams[index].meter;
	struct tally *tally = &trial->current->tallies[index];
	const struct arrivals arrivals = {
		.first = { signature->sequence, signature->sent_ns,
			   (int64_t)((uint64_t)arrived_ns - (uint64_t)signature->sent_ns) },
		.count = count,
		.ttl = first->ttl,
		.remarked = first->dscp != sender->wanted->dscp,
	};

	if (tally->received == 0)
		tally->first_arrival_ns = arrived_ns;
	tally->last_arrival_ns = arrived_ns;

	struct tally *own = signature->sequence >= tally->first_sequence ? tally :
			    trial->draining != NULL ? &trial->draining->tallies[index] : NULL;

	if (own == NULL || signature->sequence < own->first_sequence) {
		for (unsigned int i = 0; i < count; i++)
			meter_add_late(meter, tally, signature->sequence + i);
		return;
	}

	uint64_t timed = own->latency.count;

	meter_add(meter, own, &arrivals);
	outages_see(&tally->outages, &trial->streams[index].front, signature->sequence, count, signature->sent_ns);
	if ((timed = own->latency.count - timed) > 0)
		schedule_time(&sender->schedule, signature->sequence, timed, arrived_ns - trial->clock_offset_ns,
			      &own->due_latency);
}

/* To the port's own address, or to an IPv4 group's. */
static inline bool
is_for(const struct station *self, const uint8_t *data)
{
	return memcmp(data, self->mac, MAC_BYTES) == 0 || memcmp(data, "\x01\x00\x5e", 3) == 0;
}

/* All but a whole, sound frame of a stream of the tenant on whose VLAN it came. */
static __attribute__((noinline)) void
handle_other(struct trial *trial, unsigned int port, struct received_frame frame)
{
	const struct config *config = trial->config;
	const unsigned int tenant = frame.vlan - config->ports[port].vlan;
	struct port_counts *counts = &trial->current->ports[port];
	struct parsed_frame parsed;

	if (tenant >= config->tenants) {
		counts->foreign++;
		return;
	}
	/* A datagram arrives with its last fragment. */
	if (is_fragment(frame.data, frame.length) &&
	    (frame.data = fragments_join(trial->devices[port].reassemblies, frame.data, &frame.length)) == NULL)
		return;

	struct endpoint *endpoint = &trial->endpoints[tenant * config->port_count + port];
	const enum frame_verdict verdict = frame_parse(frame.data, frame.length, trial->tag, &parsed);

	if (verdict == FRAME_CORRUPT)
		counts->corrupt++;
	else if (verdict == FRAME_FOREIGN)
		counts->foreign += !gateways_see(trial, endpoint, &frame);
	else if (parsed.signature.tag == opener_tag(trial, tenant))
		counts->foreign += !opening_see(trial, endpoint, &parsed.signature, frame.data);
	else if (parsed.signature.tag == frame_tag(trial, tenant) && is_for(&endpoint->self, frame.data))
		measure(trial, port, &parsed, 1, frame.arrived_ns);
	else if (parsed.signature.tag == frame_tag(trial, tenant) ||
		 (parsed.signature.tag - trial->tag) % TENANTS_MAX >= config->tenants)
		counts->foreign++;
	else
		counts->crossed++;
}

/* Not with ==, which the compiler joins into one wide load that then waits for the narrow stores before it. */
static inline bool
follows(const struct parsed_frame *frame, const struct parsed_frame *first, unsigned int distance)
{
	const struct signature *a = &frame->signature, *b = &first->signature;

	return a->sequence == b->sequence + distance && a->sent_ns == b->sent_ns &&
	       ((a->tag ^ b->tag) | (a->stream ^ b->stream) | (a->warmup ^ b->warmup) | (frame->ttl ^ first->ttl) |
		(frame->dscp ^ first->dscp)) == 0;
}

static inline unsigned int
count_followers(const struct received_frame *first, const struct received_frame *end)
{
	const struct received_frame *next = first + 1;

	if (!frame_is_smallest(first->data, first->length))
		return 0;
	while (next < end && next->length == first->length && next->vlan == first->vlan &&
	       next->arrived_ns == first->arrived_ns && frame_follows(next->data, first->data, (uint32_t)(next - first)))
		next++;
	return (unsigned int)(next - first - 1);
}

/* Each frame is read and checked. Those that differ only in their number are then counted in one step. */
static __attribute__((flatten)) void
handle_burst(struct trial *trial, unsigned int port, const struct received_frame *frames, unsigned int count)
{
	const struct station self = trial->endpoints[port].self;
	const uint32_t tag = trial->tag, first_vlan = trial->config->ports[port].vlan, tenants = trial->config->tenants;
	struct parsed_frame first = { 0 }, parsed;
	unsigned int alike = 0;
	int64_t arrived_ns = 0;

	for (const struct received_frame *frame = frames; frame < frames + count; frame++) {
		const uint32_t tenant = frame->vlan - first_vlan;

		if (frame_parse(frame->data, frame->length, tag, &parsed) != FRAME_SIGNED || tenant >= tenants ||
		    parsed.signature.tag != tag + tenant || !is_for(&self, frame->data)) {
			handle_other(trial, port, *frame);
		} else if (alike > 0 && frame->arrived_ns == arrived_ns && follows(&parsed, &first, alike)) {
			alike++;
		} else {
			if (alike > 0)
				measure(trial, port, &first, alike, arrived_ns);
			first = parsed;
			alike = 1;
			arrived_ns = frame->arrived_ns;
			alike += count_followers(frame, frames + count);
			frame += alike - 1;
		}
	}
	if (alike > 0)
		measure(trial, port, &first, alike, arrived_ns);
}

bool
receiver_poll(struct trial *trial)
{
	struct received_frame frames[RECEIVE_BURST];
	bool more = false;

	for (unsigned int port = 0; port < trial->config->port_count; port++) {
		unsigned int count = RECEIVE_BURST;

		for (unsigned int bursts = 0; count == RECEIVE_BURST && bursts < trial->stream_count; bursts++) {
			count = trial->config->backend->receive(trial->devices[port].port, frames);
			trial->current->ports[port].received += count;
			handle_burst(trial, port, frames, count);
		}
		more |= count == RECEIVE_BURST;
	}
	return more;
}
