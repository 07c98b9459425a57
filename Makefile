# ./configure && make
#
# BUILD=DIR puts the products elsewhere, and EXTRA_CFLAGS adds to compiling and linking, so one
# configuration also serves other compilers and sanitizers.

ifeq ($(wildcard config.mk),)
$(error Run "./configure" first)
endif
include config.mk

BUILD = build

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
INCLUDES = -Ilib $(patsubst -I%,-isystem %,$(DEPENDENCY_CFLAGS))
DEFINES = -D_GNU_SOURCE -DHSLAB_VERSION='"$(VERSION)"'

# Without contraction, the code alone decides what is rounded.
LANGUAGE = -std=c11 -ffp-contract=off -fno-math-errno -fno-trapping-math -fPIC -fvisibility=hidden $(OPENMP)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(DEFINES) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(EXTRA_CFLAGS) -MMD -MP

# The C compiler also compiles the one C++ file, so that CC alone chooses the toolchain. It does not
# link the sanitizers' run-time for C++.
CXX_LANGUAGE = -x c++ -std=c++17 -fno-exceptions -fno-rtti -fPIC -fvisibility=hidden
COMPILE_CXX = $(CC) $(CXX_LANGUAGE) $(WARNINGS) -Ilib $(CPPFLAGS) $(CFLAGS) $(EXTRA_CFLAGS) -fno-sanitize=all -MMD -MP

# Tools take what they use from the archive, and load only the libraries that this needs.
LINK = $(CC) $(CFLAGS) $(EXTRA_CFLAGS) $(LDFLAGS) -Wl,--as-needed

TARGET_baseline =
TARGET_v3 = -march=x86-64-v3
TARGET_v4 = -march=x86-64-v4 -mprefer-vector-width=512

VECTOR_SOURCES := $(wildcard lib/kernel/vector/*.c)
DEVICE_SOURCES := $(wildcard lib/kernel/device/*.c)
DEVICE_OBJECTS := $(DEVICE_SOURCES:%.c=$(BUILD)/obj/%.o)
LIB_SOURCES := $(filter-out $(VECTOR_SOURCES),$(wildcard lib/*/*.c lib/*/*/*.c))
CXX_SOURCES := $(wildcard lib/*/*.cc)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o) $(CXX_SOURCES:%.cc=$(BUILD)/obj/%.o) \
    $(foreach target,$(VECTOR_TARGETS),$(VECTOR_SOURCES:%.c=$(BUILD)/obj/%-$(target).o))
LIBRARY := $(BUILD)/libhslab-internal.a
SHARED := libhslab.so.1
PUBLIC := $(shell grep -E '^HSLAB_(API|CHECKED) ' lib/hslab.h | grep -oE 'hslab_[a-z_]+[()]' | tr -d '()')

TOOLS := $(filter-out hslab,$(basename $(notdir $(wildcard cmd/*.c))))
PROGRAMS := $(BUILD)/bin/hslab $(TOOLS:%=$(BUILD)/bin/hslab-%)
UNIT_TESTS := $(patsubst test/unit/%.c,$(BUILD)/test/%,$(wildcard test/unit/*.c))
SHIMS := $(patsubst test/shims/%.c,$(BUILD)/test/%.so,$(wildcard test/shims/*.c))
PAGES := $(wildcard man/*.[1-9])
FUNCTIONS_IN := sed -nE '/^\.Sh SYNOPSIS/,/^\.Sh DESC/s/^\.F[no] ([a-z_]+).*/\1/p'
BATCH_SCRIPTS := $(wildcard scripts/slurm/*)
RELEASE := hslab-$(VERSION)

all: $(PROGRAMS) $(BUILD)/$(SHARED)

unit-tests: $(UNIT_TESTS)

shims: $(SHIMS)

$(BUILD)/obj/%.o: %.c config.mk Makefile
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/obj/%.o: %.cc config.mk Makefile
	@mkdir -p $(@D)
	$(COMPILE_CXX) -c $< -o $@

# Only lib/kernel/device is compiled for devices. clang finds no device code in an archive, so those
# objects are also named whenever the archive is linked.
ifneq ($(OFFLOAD),)
$(DEVICE_OBJECTS): COMPILE += $(OFFLOAD) -DHSLAB_OFFLOAD
LIBRARIES := $(DEVICE_OBJECTS) $(LIBRARY)
else
LIBRARIES := $(LIBRARY)
endif

define vector_rule
$$(BUILD)/obj/%-$(1).o: %.c config.mk Makefile
	@mkdir -p $$(@D)
	$$(COMPILE) -O3 $$(TARGET_$(1)) -DHSLAB_TARGET=$(1) -c $$< -o $$@
endef
$(foreach target,$(VECTOR_TARGETS),$(eval $(call vector_rule,$(target))))

# Appending, unlike replacing, keeps objects of one name from different layers.
$(LIBRARY): $(LIB_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/$(SHARED): $(LIBRARIES)
	$(LINK) -shared -Wl,-soname,$(SHARED) $(PUBLIC:%=-u %) -Wl,--version-script=lib/hslab.map \
	    $(OPENMP) $(OFFLOAD) $^ $(DEPENDENCY_LIBS) -o $@

$(BUILD)/bin/hslab: $(BUILD)/obj/cmd/hslab.o
	@mkdir -p $(@D)
	$(LINK) $^ -o $@

# For the tests of a sanitized build; see test/allocate.c.
ifdef WRAP_ALLOCATIONS
WRAPPERS := $(BUILD)/obj/test/allocate.o
WRAP := $(foreach name,malloc calloc realloc posix_memalign,-Xlinker --wrap=$(name))
endif

$(BUILD)/bin/hslab-%: $(BUILD)/obj/cmd/%.o $(WRAPPERS) $(LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) $(WRAP) $(OPENMP) $(OFFLOAD) $^ $(DEPENDENCY_LIBS) -o $@

$(BUILD)/test/%: $(BUILD)/obj/test/unit/%.o $(LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) $(OPENMP) $(OFFLOAD) $^ $(DEPENDENCY_LIBS) -o $@

# These are also preloaded into programs that have no sanitizer.
$(BUILD)/test/%.so: test/shims/%.c config.mk Makefile
	@mkdir -p $(@D)
	$(COMPILE) -fno-sanitize=all -shared $< $(LDFLAGS) -Wl,--as-needed $(DEPENDENCY_LIBS) -o $@

# With clang. Only the parsers guide the fuzzer; their objects take the place of the archive's.
PARSERS := $(basename $(wildcard $(addprefix lib/,base/number*.c base/names.c base/utf8.c io/cut*.c \
    pipe/manifest*.c pipe/view.c table/points.c table/region.c table/expr/*.c mesh/view.c mesh/select/*.c \
    array/calendar.c array/select.c format/cf*.c format/netcdf/classic*.c io/hdf5/object_header.c \
    table/binning/bins.c table/join/fill.c mesh/project/sight.c sky/units.c \
    format/healpix/multipoles.c format/healpix/theory.c \
    $(patsubst %,format/%/*.c,amrex array enzo fits lines snapshot text)))) test/fuzz/parsers

$(BUILD)/obj/%-fuzz.o: %.c config.mk Makefile
	@mkdir -p $(@D)
	$(COMPILE) -fsanitize=fuzzer-no-link -c $< -o $@

$(BUILD)/fuzz: $(PARSERS:%=$(BUILD)/obj/%-fuzz.o) $(BUILD)/obj/test/fuzz/mutate.o $(LIBRARIES)
	$(LINK) -fsanitize=fuzzer $(OPENMP) $(OFFLOAD) $^ $(DEPENDENCY_LIBS) -o $@

$(BUILD)/bench-%: $(BUILD)/obj/scripts/benchmarks/%.o $(LIBRARIES)
	$(LINK) $(OPENMP) $(OFFLOAD) $^ $(DEPENDENCY_LIBS) -o $@

check: all unit-tests shims
	MPIEXEC='$(MPIEXEC)' test/run '$(BUILD)'

install: all
	install -d '$(DESTDIR)$(bindir)' '$(DESTDIR)$(includedir)' '$(DESTDIR)$(libdir)/pkgconfig'
	install -m 755 $(PROGRAMS) '$(DESTDIR)$(bindir)'
	install -m 644 lib/hslab.h '$(DESTDIR)$(includedir)'
	install -m 755 $(BUILD)/$(SHARED) '$(DESTDIR)$(libdir)'
	ln -sf $(SHARED) '$(DESTDIR)$(libdir)/libhslab.so'
	printf '%s\n' 'Name: hslab' 'Description: Parallel algorithms for scientific data' \
	    'Version: $(VERSION)' 'Cflags: -I$(includedir) $(MPI_CFLAGS)' \
	    'Libs: -L$(libdir) -lhslab $(MPI_LIBS)' >'$(DESTDIR)$(libdir)/pkgconfig/hslab.pc'
	install -D -m 644 scripts/completion.bash '$(DESTDIR)$(completionsdir)/hslab'
	install -D -m 644 -t '$(DESTDIR)$(examplesdir)' $(BATCH_SCRIPTS)
	for page in $(PAGES); do \
	    install -D -m 644 $$page '$(DESTDIR)$(mandir)'/man$${page##*.}/$${page##*/} || exit; \
	done
	for page in $(wildcard man/*.3); do \
	    for name in $$($(FUNCTIONS_IN) $$page); do \
	        [ man/$$name.3 = $$page ] || ln -sf $${page##*/} '$(DESTDIR)$(mandir)'/man3/$$name.3 || exit; \
	    done; \
	done

uninstall:
	rm -f '$(DESTDIR)$(includedir)/hslab.h' '$(DESTDIR)$(libdir)/pkgconfig/hslab.pc' \
	    '$(DESTDIR)$(libdir)/$(SHARED)' '$(DESTDIR)$(libdir)/libhslab.so' \
	    '$(DESTDIR)$(completionsdir)/hslab'
	rm -f $(foreach script,$(BATCH_SCRIPTS),'$(DESTDIR)$(examplesdir)/$(notdir $(script))')
	rm -f $(foreach program,$(PROGRAMS),'$(DESTDIR)$(bindir)/$(notdir $(program))')
	for page in $(PAGES); do rm -f '$(DESTDIR)$(mandir)'/man$${page##*.}/$${page##*/}; done
	for name in $$($(FUNCTIONS_IN) man/*.3); do rm -f '$(DESTDIR)$(mandir)'/man3/$$name.3; done

dist:
	rm -rf '$(BUILD)/$(RELEASE)'
	mkdir -p '$(BUILD)/$(RELEASE)'
	cp -R cmd lib man scripts test Makefile README CHANGELOG config.mk.in configure.ac .clang-* .ruff.toml \
	    '$(BUILD)/$(RELEASE)'
	cd '$(BUILD)/$(RELEASE)' && autoconf && rm -rf autom4te.cache
	tar -czf $(RELEASE).tar.gz -C '$(BUILD)' --sort=name --owner=0 --group=0 \
	    --exclude=__pycache__ $(RELEASE)
	rm -rf '$(BUILD)/$(RELEASE)'

distcheck: dist
	scripts/distcheck $(RELEASE).tar.gz $(DISTCHECK_CONFIGURE_FLAGS)

clean:
	rm -rf '$(BUILD)'

distclean: clean
	rm -rf config.mk config.log config.status

# For scripts: make print-VARIABLE.
print-%:
	@:$(info $($*))

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)

.PHONY: all unit-tests shims check install uninstall dist distcheck clean distclean
.SECONDARY:
.DELETE_ON_ERROR:
