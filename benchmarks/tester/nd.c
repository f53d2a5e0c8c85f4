#include "nd.h"

#include <netinet/icmp6.h>

#include "frame.h"

#define LINK_HOP_LIMIT 255
#define OPTION_UNIT 8

enum { BODY = ETH_HEADER_BYTES + IP6_HEADER_BYTES, SUBJECT = BODY + 8, OPTIONS = SUBJECT + IP6_BYTES };

void
nd_build(uint8_t frame[ND_FRAME_BYTES], const struct nd_message *message)
{
	static const uint8_t solicited_nodes[13] = { 0xff, 0x02, [11] = 1, 0xff };
	uint8_t *ip = frame + ETH_HEADER_BYTES;

	memset(frame, 0, ND_FRAME_BYTES);
	memcpy(frame, message->target.mac, MAC_BYTES);
	memcpy(frame + MAC_BYTES, message->sender.mac, MAC_BYTES);
	store_be16(frame + ETH_TYPE_OFFSET, ETH_TYPE_IPV6);
	ip[0] = 0x60;
	store_be16(ip + 4, ND_FRAME_BYTES - BODY);
	ip[6] = IPPROTO_ICMPV6;
	ip[7] = LINK_HOP_LIMIT;
	memcpy(ip + IP6_SOURCE, message->sender.address6, IP6_BYTES);
	memcpy(ip + IP6_DESTINATION, message->target.address6, IP6_BYTES);
	if (message->asks) {
		memcpy(ip + IP6_DESTINATION, solicited_nodes, sizeof(solicited_nodes));
		store_be16(frame, 0x3333);
		memcpy(frame + 2, ip + IP6_DESTINATION + IP6_BYTES - 4, 4);
	}
	frame[BODY] = message->asks ? ND_NEIGHBOR_SOLICIT : ND_NEIGHBOR_ADVERT;
	frame[BODY + 4] = message->asks ? 0 : 0x60; /* solicited, and overriding */
	memcpy(frame + SUBJECT, (message->asks ? &message->target : &message->sender)->address6, IP6_BYTES);
	frame[OPTIONS] = message->asks ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR;
	frame[OPTIONS + 1] = 1;
	memcpy(frame + OPTIONS + 2, message->sender.mac, MAC_BYTES);
	store_be16(frame + BODY + 2, frame_ip6_checksum(ip));
}

bool
nd_parse(const uint8_t *frame, uint32_t length, struct nd_message *message)
{
	if (length < OPTIONS || load_be16(frame + ETH_TYPE_OFFSET) != ETH_TYPE_IPV6)
		return false;

	const uint8_t *ip = frame + ETH_HEADER_BYTES;
	const uint32_t end = BODY + load_be16(ip + 4);
	const bool asks = frame[BODY] == ND_NEIGHBOR_SOLICIT;

	if (end < OPTIONS || end > length || ip[6] != IPPROTO_ICMPV6 || ip[7] != LINK_HOP_LIMIT ||
	    !(asks || frame[BODY] == ND_NEIGHBOR_ADVERT) || frame_ip6_checksum(ip) != 0)
		return false;
	*message = (struct nd_message){ .asks = asks };
	memcpy(message->sender.mac, frame + MAC_BYTES, MAC_BYTES);
	memcpy(message->sender.address6, asks ? ip + IP6_SOURCE : frame + SUBJECT, IP6_BYTES);
	memcpy(message->target.address6, asks ? frame + SUBJECT : ip + IP6_DESTINATION, IP6_BYTES);
	for (uint32_t at = OPTIONS; at + OPTION_UNIT <= end && frame[at + 1] != 0; at += frame[at + 1] * OPTION_UNIT)
		if (frame[at] == (asks ? ND_OPT_SOURCE_LINKADDR : ND_OPT_TARGET_LINKADDR))
			memcpy(message->sender.mac, frame + at + 2, MAC_BYTES);
	return true;
}
