# make install    under PREFIX, staged in DESTDIR; docs/installing.md has the other variables
# make uninstall  removes all but the settings and the models
# make deb        Debian packages, in build/deb/

PREFIX ?= /usr/local
prefix = $(PREFIX)
exec_prefix = $(prefix)
bindir = $(exec_prefix)/bin
libdir = $(exec_prefix)/lib
includedir = $(prefix)/include
datarootdir = $(prefix)/share
datadir = $(datarootdir)
mandir = $(datarootdir)/man
docdir = $(datarootdir)/doc/learnd
sysconfdir = $(patsubst /usr/etc,/etc,$(prefix)/etc)
pkgconfigdir = $(libdir)/pkgconfig
unitdir = $(prefix)/lib/systemd/system
bashdir = $(datadir)/bash-completion/completions
zshdir = $(datadir)/zsh/site-functions
INSTALL ?= install

VERSION := $(shell sed -n 's/.*define LEARND_VERSION "\(.*\)"/\1/p' proto/limits.h)
PAGES := $(notdir $(basename $(wildcard docs/man/*.md)))
MANUAL := $(wildcard docs/*.md docs/*.png)
SETTINGS = $(sysconfdir)/learnd/learnd.conf

# The sources name the folders of Debian's packages, and are installed with ours in their place.
# The marks keep one rule from rewriting what another wrote. A credential is named after its path.
RELOCATE = sed -e 's|/usr/bin/learn|@bindir@/learn|g; s|/etc/learnd|@sysconfdir@/learnd|g' \
	-e 's|/usr/share/learnd|@datadir@/learnd|g; s|/usr/share/doc/learnd|@docdir@|g' \
	-e 's|=etc_learnd:|=$(subst /,_,$(sysconfdir:/%=%))_learnd:|' \
	$(foreach name,prefix bindir libdir includedir datadir docdir sysconfdir, \
		-e 's|@$(name)@|$($(name))|g') \
	-e 's|@version@|$(VERSION)|; s|@requires@|$(PROTO_MODULES)|; s|@libs@|$(PROTO_PLAIN_LIBS)|'

# Every file, once: $(1) is `install` or `uninstall`, and picks the action for each kind.
define each_file
$(call $(1)_copy,$(bindir)/learnd,$(BUILD)/learnd,755)
$(call $(1)_copy,$(bindir)/learnctl,$(BUILD)/learnctl,755)
$(call $(1)_copy,$(libdir)/liblearnd.so.$(VERSION),$(BUILD)/liblearnd.so,644)
$(call $(1)_link,$(libdir)/$(SONAME),liblearnd.so.$(VERSION))
$(call $(1)_link,$(libdir)/liblearnd.so,$(SONAME))
$(call $(1)_copy,$(libdir)/liblearnd.a,$(BUILD)/liblearnd.a,644)
$(call $(1)_copy,$(includedir)/learnd.h,client/learnd.h,644)
$(call $(1)_text,$(pkgconfigdir)/learnd.pc,client/learnd.pc.in)
$(call $(1)_text,$(unitdir)/learnd.service,systemd/learnd.service)
$(call $(1)_text,$(unitdir)/learnd.socket,systemd/learnd.socket)
$(call $(1)_copy,$(datadir)/learnd/candidates,client/completion/candidates,755)
$(call $(1)_text,$(bashdir)/learnctl,client/completion/learnctl.bash)
$(call $(1)_link,$(bashdir)/learnd,learnctl)
$(call $(1)_text,$(zshdir)/_learnctl,client/completion/learnctl.zsh)
$(foreach page,$(PAGES),
$(call $(1)_text,$(mandir)/man$(subst .,,$(suffix $(page)))/$(page),$(BUILD)/$(page)))
$(foreach page,$(MANUAL),
$(call $(1)_copy,$(docdir)/$(notdir $(page)),$(page),644))
endef

install_copy = $(INSTALL) -D -m $(3) $(2) "$(DESTDIR)$(1)"
install_link = ln -sf $(2) "$(DESTDIR)$(1)"
install_text = $(call install_copy,$(1),$(2),644) && $(RELOCATE) -i "$(DESTDIR)$(1)"
uninstall_copy = rm -f "$(DESTDIR)$(1)"
uninstall_link = $(uninstall_copy)
uninstall_text = $(uninstall_copy)

.PHONY: install uninstall deb plain-folders

install: plain-folders all $(PAGES:%=$(BUILD)/%)
	@$(call each_file,install)
	@test -e "$(DESTDIR)$(SETTINGS)" || test -L "$(DESTDIR)$(SETTINGS)" || \
		{ $(call install_text,$(SETTINGS),systemd/learnd.conf); }
	@echo "Installed in $(DESTDIR)$(prefix), with settings in $(DESTDIR)$(SETTINGS)"

uninstall: plain-folders
	@$(call each_file,uninstall)
	@rmdir "$(DESTDIR)$(docdir)" "$(DESTDIR)$(datadir)/learnd" 2>/dev/null || true
	@echo "Uninstalled, but for the models and $(DESTDIR)$(SETTINGS)"

# Units, scripts and learnd.pc would each need other characters quoted in a way of their own.
plain-folders:
	@for folder in $(foreach name,bindir libdir includedir datadir docdir sysconfdir,'$($(name))'); do \
		case $$folder in [!/]* | *[!-+./_[:alnum:]]*) \
			echo "Cannot install in $$folder: give a full path, of letters, digits and -+./_" >&2; \
			exit 1;; \
		esac; \
	done

$(PAGES:%=$(BUILD)/%): $(BUILD)/%: docs/man/%.md docs/man/compose $(wildcard docs/man/*.awk) \
		$(MANUAL) client/learnd.h $(BUILD)/learnd $(BUILD)/learnctl
	docs/man/compose $(BUILD) $(VERSION) $< >$@.new && mv -f $@.new $@

# dpkg-buildpackage writes in the source tree and in its parent, so it is given a copy.
deb:
	rm -rf build/deb
	mkdir -p build/deb/source
	cp -a .ci $(filter-out build,$(wildcard *)) build/deb/source
	cd build/deb/source && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --jobs=$(JOBS)
	rm -rf build/deb/source
