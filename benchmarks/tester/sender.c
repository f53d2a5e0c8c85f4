/* Putting a stream's frames on a port. */
#include <netinet/in.h>

#include "trial.h"

struct flows
sender_flows(const struct stream_config *wanted, const struct endpoint *from, const struct endpoint *to)
{
	struct flows flows = {
		.source = from->self,
		.destination = wanted->spreads ? wanted->spread : to->self,
		.source_port = wanted->udp_port,
		.destination_port = wanted->udp_port,
		.dscp = wanted->dscp,
		.ipv6 = wanted->ipv6,
		.spread = wanted->spreads,
	};

	memcpy(flows.destination.mac, (wanted->ipv6 ? from->gateway6 : from->gateway).mac, MAC_BYTES);
	if (IN_MULTICAST(flows.destination.address)) {
		store_be16(flows.destination.mac, 0x0100);
		store_be32(flows.destination.mac + 2, 0x5e000000 | (flows.destination.address & 0x7fffff));
	}
	return flows;
}

void
sender_prepare(struct trial *trial)
{
	const struct config *config = trial->config;
	double total_pps = 0;

	for (unsigned int i = 0; i < trial->stream_count; i++)
		total_pps += trial->streams[i].wanted->pps;
	for (unsigned int i = 0; i < trial->stream_count; i++) {
		struct stream *stream = &trial->streams[i];
		const struct stream_config *wanted = stream->wanted;
		const struct flows flows = sender_flows(wanted, stream->from, stream->to);

		stream->burst = total_pps >= config->backend->bursts_from_pps ? SEND_BURST_MAX : 1;
		for (unsigned int j = 0; j < wanted->size_count; j++)
			frame_build(&stream->frames[j], &flows, wanted->sizes[j]);
		stream->pacer.pacing = wanted->poisson ?
			pacing_poisson(wanted->pps, config->duration_ns, trial->tag * STREAMS_MAX + i, stream->poisson_offsets_ns) :
			(struct pacing){ wanted->pps, wanted->offset_count ? wanted->offsets_ns : NULL, wanted->offset_count };
	}
}

void
sender_begin(struct trial *trial, int64_t start_ns)
{
	const struct config *config = trial->config;

	for (unsigned int i = 0; i < trial->stream_count; i++) {
		struct stream *stream = &trial->streams[i];
		struct pacer *pacer = &stream->pacer;
		/* Staggered, so that no stream always queues behind another in the tester. */
		int64_t phase_ns = (int64_t)(1e9 / stream->wanted->pps * i / trial->stream_count);

		pacer_init(pacer, pacer->pacing, start_ns + phase_ns, config->warmup_ns, config->duration_ns);
		schedule_init(&stream->schedule, pacer);
		stream->front.sent_ns = pacer_slot_ns(pacer, pacer->first_measured) - (int64_t)pacer->period_ns +
					trial->clock_offset_ns;
	}
}

static void
count_sent(struct stream *stream, struct tally *tally, unsigned int sent, int64_t sent_ns)
{
	if (stream->next_sequence > 0 && sent_ns >= stream->last_sent_ns)
		histogram_add(&tally->send_gap, (uint64_t)(sent_ns - stream->last_sent_ns), 1);
	if (sent > 1)
		histogram_add(&tally->send_gap, 0, sent - 1);
	stream->last_sent_ns = sent_ns;
	stream->next_sequence += sent;
	tally->sent += sent;
}

/* A datagram is sent when all its fragments are. */
static __attribute__((noinline)) unsigned int
send_fragments(struct trial *trial, unsigned int index, const struct slots *slots, struct signature *signature)
{
	static uint8_t whole[FRAME_SIZE_MAX];
	const struct backend *backend = trial->config->backend;
	struct stream *stream = &trial->streams[index];
	const struct stream_config *wanted = stream->wanted;
	struct port *port = trial->devices[wanted->from].port;
	uint8_t *buffers[FRAGMENTS_MAX];
	uint32_t lengths[FRAGMENTS_MAX];
	unsigned int sent = 0;

	for (; sent < slots->count; sent++, signature->sequence++) {
		const struct frame *frame = &stream->frames[(slots->first + sent) % wanted->size_count];
		unsigned int count = fragments_count(frame->length), left;

		if (!backend->lend(port, buffers, count))
			break;
		frame_copy(whole, frame);
		signature->sent_ns = backend->now_ns();
		frame_sign(whole, frame, 0, signature);
		fragments_cut(whole, frame->length, ++trial->datagram_id, buffers, lengths);
		left = backend->send(port, stream->from->vlan, lengths, count);
		trial->current->ports[wanted->from].sent += left;
		if (left < count)
			break;
	}
	return sent;
}

static void
update_copies(struct trial *trial, unsigned int index)
{
	const struct stream *stream = &trial->streams[index];
	const struct tally *own = &trial->current->tallies[index];

	for (uint32_t copies = stream->wanted->copies; copies != 0; copies &= copies - 1) {
		const unsigned int copy = index - stream->number + (unsigned int)__builtin_ctz(copies);
		struct tally *tally = &trial->current->tallies[copy];

		trial->streams[copy].next_sequence = stream->next_sequence;
		tally->skipped = own->skipped;
		tally->send_failures = own->send_failures;
		tally->sent = own->sent;
	}
}

static void
fill(struct stream *stream, uint8_t **buffers, uint32_t *lengths, const struct slots *slots, struct signature *signature,
     const struct backend *backend)
{
	const unsigned int count = slots->count, size_count = stream->wanted->size_count, flow_count = stream->wanted->flows;
	const struct mapping *mappings = stream->wanted->ipv6 ? NULL : stream->mappings;
	const struct frame *frames[SEND_BURST_MAX];
	unsigned int flow = stream->flow;

	for (unsigned int i = 0, size = slots->first % size_count; i < count; i++) {
		frames[i] = &stream->frames[size];
		lengths[i] = frames[i]->length;
		frame_copy(buffers[i], frames[i]);
		size = size + 1 < size_count ? size + 1 : 0;
	}
	signature->sent_ns = backend->now_ns();
	for (unsigned int i = 0; i < count; i++, signature->sequence++) {
		frame_sign(buffers[i], frames[i], flow, signature);
		if (mappings != NULL && mappings[flow].address != 0)
			frame_redirect(buffers[i], mappings[flow]);
		flow = flow + 1 < flow_count ? flow + 1 : 0;
	}
	stream->flow = flow;
}

/* The same for one size and no mappings. With a copy that no store can change, most of the work leaves the loops. */
static void
fill_alike(struct stream *stream, uint8_t **buffers, uint32_t *lengths, unsigned int count, struct signature *signature,
	   const struct backend *backend)
{
	const struct frame frame = stream->frames[0];
	const unsigned int flow_count = stream->wanted->flows;
	unsigned int flow = stream->flow;

	for (unsigned int i = 0; i < count; i++) {
		lengths[i] = frame.length;
		frame_copy(buffers[i], &frame);
	}
	signature->sent_ns = backend->now_ns();
	for (unsigned int i = 0; i < count; i++, signature->sequence++) {
		frame_sign(buffers[i], &frame, flow, signature);
		flow = flow + 1 < flow_count ? flow + 1 : 0;
	}
	stream->flow = flow;
}

__attribute__((flatten)) void
sender_send(struct trial *trial, unsigned int index, const struct slots *slots)
{
	const struct backend *backend = trial->config->backend;
	struct stream *stream = &trial->streams[index];
	const struct stream_config *wanted = stream->wanted;
	struct port *port = trial->devices[wanted->from].port;
	struct tally *tally = &trial->current->tallies[index];
	struct signature signature = { frame_tag(trial, stream->from->tenant), stream->number, slots->warmup,
				       stream->next_sequence, 0 };
	const unsigned int count = slots->count;
	unsigned int sent = 0;
	uint8_t *buffers[SEND_BURST_MAX];
	uint32_t lengths[SEND_BURST_MAX];

	tally->skipped += slots->skipped;
	if (wanted->fragments) {
		sent = send_fragments(trial, index, slots, &signature);
	} else if (count > 0 && backend->lend(port, buffers, count)) {
		if (count > 1 && wanted->size_count == 1 && (stream->mappings == NULL || wanted->ipv6))
			fill_alike(stream, buffers, lengths, count, &signature, backend);
		else
			fill(stream, buffers, lengths, slots, &signature, backend);
		sent = backend->send(port, stream->from->vlan, lengths, count);
		trial->current->ports[wanted->from].sent += sent;
	}
	stream->unanswered += sent;
	if (slots->warmup)
		return;
	tally->send_failures += count - sent;
	if (sent > 0) {
		schedule_note(&stream->schedule, stream->next_sequence, slots->first);
		count_sent(stream, tally, sent, signature.sent_ns);
	}
	update_copies(trial, index);
}

bool
sender_send_one(struct trial *trial, const struct endpoint *from, const uint8_t *frame, uint32_t length)
{
	const struct backend *backend = trial->config->backend;
	struct port *port = trial->devices[from->port].port;
	uint8_t *buffer;

	if (!backend->lend(port, &buffer, 1))
		return false;
	memcpy(buffer, frame, length);
	if (backend->send(port, from->vlan, &length, 1) != 1)
		return false;
	trial->current->ports[from->port].sent++;
	return true;
}
