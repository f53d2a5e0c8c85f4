---
nic_binding_cards: []
