"vendor.op"() : () -> ()
