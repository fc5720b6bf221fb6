function init() flags.set(options.flag) end
