/*
 * Opening a stream's flows from its far end, through a firewall or a NAT, and learning where each can be answered.
 * An opener is a signed frame with a tag of its own. Its sequence number is its flow.
 */
#include "trial.h"

#define BATCH 16 /* so few that a shaper's queue holds them */
#define BATCH_WAIT_NS (50 * MILLISECOND)

static uint32_t
opener_tag(const struct trial *trial)
{
	return trial->tag % SIGNATURE_TAG_MAX + 1;
}

static bool
send_opener(struct trial *trial, unsigned int index, uint32_t flow)
{
	const struct stream_config *wanted = &trial->config->streams[index];
	const struct endpoint *from = &trial->endpoints[wanted->to];
	const struct backend *backend = trial->config->backend;
	struct flows ends = {
		.source = from->self,
		.destination = from->gateway,
		.source_port = wanted->udp_port,
		.destination_port = (uint16_t)(wanted->udp_port - flow),
		.dscp = wanted->dscp,
	};
	struct frame frame;
	uint8_t *data;

	ends.destination.address = trial->endpoints[wanted->from].self.address;
	frame_build(&frame, &ends, FRAME_SIZE_MIN);
	if (!backend->lend(from->port, &data, 1))
		return false;
	frame_copy(data, &frame);
	frame_sign(data, &frame, 0, &(struct signature){ opener_tag(trial), (uint8_t)index, false, flow, 0 });
	if (backend->send(from->port, &frame.length, 1) != 1)
		return false;
	trial->current->ports[wanted->to].sent++;
	return true;
}

bool
opening_see(struct trial *trial, unsigned int port, const struct received_frame *frame)
{
	struct parsed_frame parsed;

	if (frame_parse(frame->data, frame->length, opener_tag(trial), &parsed) != FRAME_SIGNED ||
	    parsed.signature.stream >= trial->config->stream_count)
		return false;

	const struct stream_config *wanted = &trial->config->streams[parsed.signature.stream];
	struct stream *stream = &trial->streams[parsed.signature.stream];

	if (!wanted->answers || wanted->from != port || parsed.signature.sequence >= wanted->flows)
		return false;

	struct mapping *mapping = &stream->mappings[parsed.signature.sequence];

	stream->opened += mapping->address == 0;
	*mapping = frame_source(frame->data);
	return true;
}

/* It gives up when none has opened for as long as a gateway may take. The frames of the others are then lost. */
static void
open_stream(struct trial *trial, unsigned int index)
{
	const uint32_t flows = trial->config->streams[index].flows;
	struct stream *stream = &trial->streams[index];
	int64_t give_up_ns = monotonic_ns() + trial->config->resolve_ns;

	for (uint32_t flow = 0; stream->opened < flows && monotonic_ns() < give_up_ns;) {
		const uint32_t before = stream->opened;
		const int64_t deadline_ns = monotonic_ns() + BATCH_WAIT_NS;
		uint32_t sent = 0;

		for (uint32_t seen = 0; seen < flows && sent < BATCH; seen++, flow = (flow + 1) % flows)
			sent += stream->mappings[flow].address == 0 && send_opener(trial, index, flow);
		do {
			trial_idle_until(trial, deadline_ns);
			receiver_poll(trial);
		} while ((sent == 0 || stream->opened < before + sent) && monotonic_ns() < deadline_ns);
		if (stream->opened > before)
			give_up_ns = monotonic_ns() + trial->config->resolve_ns;
	}
}

void
opening_run(struct trial *trial)
{
	for (unsigned int i = 0; i < trial->config->stream_count; i++)
		if (trial->config->streams[i].answers)
			open_stream(trial, i);
}
