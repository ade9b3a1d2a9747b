package gles

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const eglLibrary = "libEGL.so.1"

const installAdvice = "install your GPU's EGL and OpenGL ES 3.1 driver " +
	"(Mesa on Debian and Ubuntu: apt install libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri)"

const (
	eglSuccess             = 0x3000
	eglSurfaceType         = 0x3033
	eglNone                = 0x3038
	eglRenderableType      = 0x3040
	eglExtensions          = 0x3055
	eglContextMajorVersion = 0x3098
	eglOpenGLESAPI         = 0x30A0
	eglContextMinorVersion = 0x30FB
	eglPlatformDevice      = 0x313F
	eglPlatformSurfaceless = 0x31DD
	eglOpenGLES3Bit        = 0x40
)

// egl is the library that connects a thread to a driver.
type egl struct {
	caller
	getProcAddress, getError, queryString, initialize, bindAPI, chooseConfig function
	createContext, destroyContext, makeCurrent, releaseThread                function
	getPlatformDisplay                                                       function
}

func loadEGL(library string) (*egl, error) {
	find, err := openLibrary(library)
	if err != nil {
		return nil, err
	}
	e := new(egl)
	err = resolve(find, map[string]*function{
		"eglGetProcAddress": &e.getProcAddress, "eglGetError": &e.getError, "eglQueryString": &e.queryString,
		"eglInitialize": &e.initialize, "eglBindAPI": &e.bindAPI, "eglChooseConfig": &e.chooseConfig,
		"eglCreateContext": &e.createContext, "eglDestroyContext": &e.destroyContext,
		"eglMakeCurrent": &e.makeCurrent, "eglReleaseThread": &e.releaseThread,
	})
	if err == nil {
		err = resolve(e.find, map[string]*function{"eglGetPlatformDisplayEXT": &e.getPlatformDisplay})
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, installAdvice)
	}
	return e, nil
}

// find returns a GL function or an EGL extension's, or 0.
func (e *egl) find(name string) function {
	return function(e.call(e.getProcAddress, e.lendString(name)))
}

// must calls a function that returns false on failure.
func (e *egl) must(name string, f function, args ...uintptr) error {
	if isTrue(e.call(f, args...)) {
		return nil
	}
	return e.failure(name)
}

func (e *egl) failure(name string) error {
	code := uint32(e.call(e.getError))
	if code == eglSuccess {
		return fmt.Errorf("%s failed", name)
	}
	return fmt.Errorf("%s failed with EGL error %#x", name, code)
}

// A platform is one way to reach a driver without a window system.
type platform struct {
	name         string
	kind, device uintptr
}

// platforms lists the ways to try: GPUs, then Mesa's own choice, then software renderers.
func (e *egl) platforms() ([]platform, error) {
	extensions := foreignString(e.call(e.queryString, 0, eglExtensions))
	var hardware, surfaceless, software []platform
	var err error
	if hasExtension(extensions, "EGL_EXT_platform_device") {
		hardware, software, err = e.devices()
	}
	if hasExtension(extensions, "EGL_MESA_platform_surfaceless") {
		surfaceless = []platform{{name: "surfaceless Mesa", kind: eglPlatformSurfaceless}}
	}
	all := slices.Concat(hardware, surfaceless, software)
	if len(all) == 0 {
		return nil, errors.Join(errors.New("EGL has no driver that works without a window"), err)
	}
	return all, nil
}

func (e *egl) devices() (hardware, software []platform, err error) {
	var queryDevices, queryString function
	err = resolve(e.find, map[string]*function{"eglQueryDevicesEXT": &queryDevices, "eglQueryDeviceStringEXT": &queryString})
	if err != nil {
		return nil, nil, err
	}
	var devices [32]uintptr
	var count int32
	err = e.must("eglQueryDevicesEXT", queryDevices, uintptr(len(devices)), lend(&e.caller, &devices), lend(&e.caller, &count))
	if err != nil {
		return nil, nil, err
	}
	for i, device := range devices[:count] {
		p := platform{name: fmt.Sprint("EGL device ", i), kind: eglPlatformDevice, device: device}
		if hasExtension(foreignString(e.call(queryString, device, eglExtensions)), "EGL_MESA_device_software") {
			software = append(software, p)
		} else {
			hardware = append(hardware, p)
		}
	}
	return hardware, software, nil
}

func hasExtension(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

// A binding is a context that is current on this thread.
type binding struct{ display, context uintptr }

// bind makes an OpenGL ES 3.1 context current. The display is never terminated: EGL shares it across
// the process, so that would destroy every other context on it.
func (e *egl) bind(p platform) (binding, error) {
	display := e.call(e.getPlatformDisplay, p.kind, p.device, 0)
	if display == 0 {
		return binding{}, e.failure("eglGetPlatformDisplayEXT")
	}
	if err := e.must("eglInitialize", e.initialize, display, 0, 0); err != nil {
		return binding{}, err
	}
	if err := e.must("eglBindAPI", e.bindAPI, eglOpenGLESAPI); err != nil {
		return binding{}, err
	}
	config, err := e.config(display)
	if err != nil {
		return binding{}, err
	}
	version := [...]int32{eglContextMajorVersion, 3, eglContextMinorVersion, 1, eglNone}
	b := binding{display, e.call(e.createContext, display, config, 0, lend(&e.caller, &version))}
	if b.context == 0 {
		return binding{}, e.failure("eglCreateContext for OpenGL ES 3.1")
	}
	if err := e.must("eglMakeCurrent", e.makeCurrent, display, 0, 0, b.context); err != nil {
		return binding{}, errors.Join(err, e.unbind(b))
	}
	return b, nil
}

func (e *egl) config(display uintptr) (uintptr, error) {
	wanted := [...]int32{eglRenderableType, eglOpenGLES3Bit, eglSurfaceType, 0, eglNone}
	var config uintptr
	var count int32
	c := &e.caller
	err := e.must("eglChooseConfig", e.chooseConfig, display, lend(c, &wanted), lend(c, &config), 1, lend(c, &count))
	if err == nil && count == 0 {
		err = errors.New("the driver has no OpenGL ES 3")
	}
	return config, err
}

// unbind destroys the context, and with it every buffer and program that is left.
func (e *egl) unbind(b binding) error {
	return errors.Join(
		e.must("eglMakeCurrent", e.makeCurrent, b.display, 0, 0, 0),
		e.must("eglDestroyContext", e.destroyContext, b.display, b.context),
		e.must("eglReleaseThread", e.releaseThread))
}
