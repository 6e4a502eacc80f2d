# Carries the output of describe_layout.c inside the module.
    .section .custom_section.layout,"",@
    .incbin "layout.json"
