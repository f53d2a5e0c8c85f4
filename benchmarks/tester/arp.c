#include "arp.h"

#include <string.h>

/* Ethertype, hardware type, protocol type and the two address lengths. */
static const uint8_t preamble[] = { 0x08, 0x06, 0x00, 0x01, 0x08, 0x00, MAC_BYTES, 4 };

enum { OPERATION_OFFSET = 20, SENDER_OFFSET = 22, TARGET_OFFSET = 32, END_OFFSET = 42 };

static void
store_station(uint8_t *to, const struct station *station)
{
	memcpy(to, station->mac, MAC_BYTES);
	store_be32(to + MAC_BYTES, station->address);
}

static void
load_station(const uint8_t *from, struct station *station)
{
	memcpy(station->mac, from, MAC_BYTES);
	station->address = load_be32(from + MAC_BYTES);
}

void
arp_build(uint8_t frame[ARP_FRAME_BYTES], const struct arp_message *message)
{
	memset(frame, 0, ARP_FRAME_BYTES);
	if (message->operation == ARP_REQUEST)
		memset(frame, 0xff, MAC_BYTES);
	else
		memcpy(frame, message->target.mac, MAC_BYTES);
	memcpy(frame + MAC_BYTES, message->sender.mac, MAC_BYTES);
	memcpy(frame + ETH_TYPE_OFFSET, preamble, sizeof(preamble));
	store_be16(frame + OPERATION_OFFSET, message->operation);
	store_station(frame + SENDER_OFFSET, &message->sender);
	store_station(frame + TARGET_OFFSET, &message->target);
}

bool
arp_parse(const uint8_t *frame, uint32_t length, struct arp_message *message)
{
	if (length < END_OFFSET || memcmp(frame + ETH_TYPE_OFFSET, preamble, sizeof(preamble)) != 0)
		return false;

	uint16_t operation = load_be16(frame + OPERATION_OFFSET);

	if (operation != ARP_REQUEST && operation != ARP_REPLY)
		return false;
	message->operation = (enum arp_operation)operation;
	load_station(frame + SENDER_OFFSET, &message->sender);
	load_station(frame + TARGET_OFFSET, &message->target);
	return true;
}
