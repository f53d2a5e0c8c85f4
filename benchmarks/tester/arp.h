/* ARP for IPv4 over Ethernet (RFC 826). */
#ifndef ARP_H
#define ARP_H

#include <stdbool.h>

#include "wire.h"

#define ARP_FRAME_BYTES 60

enum arp_operation { ARP_REQUEST = 1, ARP_REPLY = 2 };

struct arp_message {
	enum arp_operation operation;
	struct station sender;
	struct station target;
};

void arp_build(uint8_t frame[ARP_FRAME_BYTES], const struct arp_message *message);
bool arp_parse(const uint8_t *frame, uint32_t length, struct arp_message *message);

#endif
