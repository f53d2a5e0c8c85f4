#include "fragments.h"

#define MORE_FRAGMENTS 0x2000
#define OFFSET_BITS 0x1fff
#define OFFSET_UNIT 8

unsigned int
fragments_count(uint32_t length)
{
	return (length - UDP_OFFSET + FRAGMENT_DATA_BYTES - 1) / FRAGMENT_DATA_BYTES;
}

static void
rewrite_header(uint8_t *frame, uint32_t length, uint16_t id, uint16_t place)
{
	uint8_t *ip = frame + ETH_HEADER_BYTES;

	store_be16(ip + 2, (uint16_t)(length - ETH_HEADER_BYTES));
	store_be16(ip + 4, id);
	store_be16(ip + 6, place);
	store_be16(ip + 10, 0);
	store_be16(ip + 10, frame_ip_checksum(ip));
}

void
fragments_cut(const uint8_t *frame, uint32_t length, uint16_t id, uint8_t **buffers, uint32_t *lengths)
{
	for (uint32_t i = 0, offset = 0; UDP_OFFSET + offset < length; i++, offset += FRAGMENT_DATA_BYTES) {
		uint32_t left = length - UDP_OFFSET - offset;
		bool more = left > FRAGMENT_DATA_BYTES;

		lengths[i] = UDP_OFFSET + (more ? FRAGMENT_DATA_BYTES : left);
		memcpy(buffers[i], frame, UDP_OFFSET);
		memcpy(buffers[i] + UDP_OFFSET, frame + UDP_OFFSET + offset, lengths[i] - UDP_OFFSET);
		rewrite_header(buffers[i], lengths[i], id, (uint16_t)(offset / OFFSET_UNIT | (more ? MORE_FRAGMENTS : 0)));
	}
}

bool
is_fragment(const uint8_t *data, uint32_t length)
{
	const uint8_t *ip = data + ETH_HEADER_BYTES;

	return length > UDP_OFFSET && load_be16(data + ETH_TYPE_OFFSET) == ETH_TYPE_IPV4 && ip[0] == 0x45 &&
	       load_be16(ip + 6) & (MORE_FRAGMENTS | OFFSET_BITS) && load_be16(ip + 2) > IP_HEADER_BYTES &&
	       load_be16(ip + 2) <= length - ETH_HEADER_BYTES && frame_ip_checksum(ip) == 0;
}

const uint8_t *
fragments_join(struct reassembly slots[REASSEMBLIES], const uint8_t *data, uint32_t *length)
{
	const uint8_t *ip = data + ETH_HEADER_BYTES;
	const uint16_t id = load_be16(ip + 4), place = load_be16(ip + 6);
	const uint32_t offset = (place & OFFSET_BITS) * OFFSET_UNIT, bytes = load_be16(ip + 2) - IP_HEADER_BYTES;
	struct reassembly *slot = &slots[id % REASSEMBLIES];

	if (offset % FRAGMENT_DATA_BYTES != 0 || UDP_OFFSET + offset + bytes > sizeof(slot->frame) ||
	    (place & MORE_FRAGMENTS ? bytes != FRAGMENT_DATA_BYTES : bytes > FRAGMENT_DATA_BYTES))
		return NULL;
	if (slot->id != id)
		slot->arrived = slot->length = 0;
	slot->id = id;
	slot->arrived |= 1u << offset / FRAGMENT_DATA_BYTES;
	if (!(place & MORE_FRAGMENTS))
		slot->length = UDP_OFFSET + offset + bytes;
	memcpy(slot->frame + UDP_OFFSET + offset, data + UDP_OFFSET, bytes);
	if (slot->length == 0 || slot->arrived != (1u << fragments_count(slot->length)) - 1)
		return NULL;
	*length = slot->length;
	slot->arrived = slot->length = 0;
	memcpy(slot->frame, data, UDP_OFFSET);
	rewrite_header(slot->frame, *length, id, 0);
	return slot->frame;
}
