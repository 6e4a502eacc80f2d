include server/http/build.mk
