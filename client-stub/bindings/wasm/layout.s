# Carries layout.json inside the module, so that the two cannot be mismatched.
    .section .custom_section.layout,"",@
    .incbin "layout.json"
